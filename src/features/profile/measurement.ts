import type { SpanData } from "../../core/timeline/kinds/runtime.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import type { TabContext } from "../browser/context.ts";
import { joinServers, serverEvents, serverGaps } from "../debug/story/gather.ts";
import type { ServerProfile } from "../servers/instrument/service.ts";
import { type Cause, extentOf, type Suspect, shareOut } from "./causes.ts";
import { untilIdle } from "./idle.ts";
import { watchWaits } from "./page-profiler.ts";
import { pageSuspects } from "./page-suspects.ts";
import { leadingTo, messageNote, type PageWaits, readWaits, waitSuspects } from "./page-waits.ts";
import type { Places } from "./places.ts";
import { type Exchange, isData, isDevelopment, requestSuspects } from "./request-suspects.ts";
import { type PageTrace, readTrace, type Span } from "./trace.ts";
import { type RawTrace, startTrace } from "./tracing.ts";

/** One traced run of some work, in the page and in the servers. */

const FLUSH_MS = 1500;
const LONG_TASK_MS = 50;
/** What follows a wait takes a few frames to show. */
const PRESENTING_MS = 100;

export interface Measurement {
  raw: RawTrace;
  page: PageTrace;
  server: ServerProfile;
  exchanges: Exchange[];
  waits: PageWaits;
  /** When the page first had nothing to do. What comes later counts only if content waited for it. */
  idleAt: number;
  /** Which servers were not seen. */
  gaps: string[];
}

/** The time that a profile is about, with the waits in it that content followed. */
interface Period extends Span {
  waits: PageWaits["ended"];
}

export interface Analysis {
  causes: Cause[];
  totalMs: number;
  blockingMs: number;
  window: Span;
  lateMessage?: string;
  /** Without the time that agnt's own scripts took in it. */
  lengthOf(span: Span): number;
}

interface MeasureOptions {
  quietMs: number;
  /** Whether to stay for timers and messages that are still open once the page is idle. */
  awaitsLate: boolean;
}

export async function measure(
  context: TabContext<ManagedTab>,
  { quietMs, awaitsLate }: MeasureOptions,
  work: () => Promise<void>,
): Promise<Measurement> {
  const { tab, workspace } = context;
  const { project, parts } = workspace;
  const { timeline, instrumentation, captures } = parts;
  const endProfile = await instrumentation.profile(project);
  const after = timeline.seq;
  let [raw, server]: [RawTrace | undefined, ServerProfile] = [undefined, { files: [], stretches: [] }];
  let [idleAt, waits]: [number, PageWaits | undefined] = [0, undefined];
  try {
    await using _ = await watchWaits(tab);
    const endTrace = await startTrace(tab);
    try {
      const isWaiting = async (): Promise<boolean> => (await readWaits(tab)).open.length > 0;
      idleAt = await untilIdle(context, quietMs, work, awaitsLate ? isWaiting : undefined);
      waits = await readWaits(tab);
    } finally {
      raw = await endTrace();
    }
  } finally {
    server = await endProfile((process) => captures.newPath(process, "cpuprofile"));
  }
  await Promise.all([tab.flush(), instrumentation.flush(project, undefined, FLUSH_MS)]);
  const page = await readTrace(raw);

  const unclaimed = new Set(joinServers(tab.events(["http"], after), serverEvents(timeline, project)));
  const gaps = new Set<string>();
  const exchanges = page.requests.map((request): Exchange => {
    const { pathname } = new URL(request.url);
    const [served] = [...unclaimed]
      .filter(
        (one) =>
          one.request.data.method === request.method &&
          URL.parse(one.request.url, request.url)?.pathname === pathname,
      )
      .sort((a, b) => Math.abs(a.request.time - request.start) - Math.abs(b.request.time - request.start));
    if (served) unclaimed.delete(served);
    const isCall = isData(request) || request.type === "Document";
    for (const gap of served && isCall ? serverGaps(served, instrumentation.servers(project)) : [])
      if (!gap.includes("were not recorded")) gaps.add(gap);
    const spans =
      served?.events.flatMap(({ type, data }): SpanData[] => (type === "span" ? [data] : [])) ?? [];
    return { ...request, spans, trace: served?.trace };
  });
  return { raw, page, server, exchanges, waits, idleAt, gaps: [...gaps] };
}

/** A load is over once its content is painted, its data has come and its main thread is free. */
export function loadPeriod(measurement: Measurement): Period {
  const { page, exchanges, idleAt } = measurement;
  const start = page.navigatedAt ?? page.start;
  const painted = start + (page.vitals.lcp ?? 0);
  const busy = [...exchanges.filter((one) => isData(one) || one.type === "Document"), ...page.longTasks];
  const { end } = extentOf(busy.filter((one) => one.start < Math.max(idleAt, painted)));
  return { start, end: Math.max(painted, end), waits: waitsBefore([painted], measurement) };
}

export function actionPeriod(measurement: Measurement): Period {
  const { page, idleAt } = measurement;
  const { changes, ended } = measurement.waits;
  // A worker's time is work, whatever comes of it.
  const workers = ended.filter(({ kind }) => kind === "worker");
  const waits = [...new Set([...workers, ...waitsBefore(changes, measurement)])];
  return {
    start: page.start,
    end: waits.some(({ end }) => end > idleAt - PRESENTING_MS) ? page.end : idleAt,
    waits,
  };
}

function waitsBefore(shown: number[], { page, exchanges, waits }: Measurement): PageWaits["ended"] {
  return leadingTo(shown, waits.ended, [...exchanges, ...page.longTasks]);
}

export async function analyse(
  { tab }: TabContext<ManagedTab>,
  { page, server, exchanges, waits: all }: Measurement,
  places: Places,
  { waits, ...window }: Period,
): Promise<Analysis> {
  const origin = URL.parse(tab.url)?.origin ?? "";
  const isDev = isDevelopment(exchanges, new Set(page.samples.map(({ node }) => node.frame.url)));
  const [inPage, requests, waiting, lateMessage] = await Promise.all([
    pageSuspects(page, places),
    requestSuspects(exchanges, server.stretches, places, { origin, isDev }),
    waitSuspects(waits, places),
    messageNote(all, waits, places),
  ]);
  // While agnt's own code runs, the page may as well be waiting for a request.
  const [own, apps] = [
    inPage.filter(({ kind }) => kind === "agnt"),
    inPage.filter(({ kind }) => kind !== "agnt"),
  ];
  const [busy, idle] = [
    apps.filter(({ kind }) => kind !== "rendering"),
    apps.filter(({ kind }) => kind === "rendering"),
  ];
  const shared = shareOut([...busy, ...requests, ...own, ...idle, ...waiting], window);
  const overhead: Suspect = { kind: "library", what: "", claims: own.flatMap(({ claims }) => claims) };
  const lengthOf = (span: Span): number => span.end - span.start - shareOut([overhead], span).totalMs;
  const tasks = page.longTasks.filter(({ start, end }) => end > window.start && start < window.end);
  const blockingMs = tasks.reduce((sum, task) => sum + Math.max(0, lengthOf(task) - LONG_TASK_MS), 0);
  return { ...shared, blockingMs, window, lateMessage, lengthOf };
}
