import { TraceProcessor } from "@paulirish/trace_engine/models/trace/Processor.js";
import type { Handlers, Insights, Types } from "@paulirish/trace_engine/models/trace/trace.js";
import { Failure } from "../../lib/failure.ts";
import type { Frame } from "./places.ts";
import type { RawTrace } from "./tracing.ts";

/** What agnt needs of a trace, read with DevTools' engine. All times are epoch milliseconds. */

const LONG_TASK_MS = 50;
const RENDERING = /^(?:Layout|UpdateLayoutTree|PrePaint|Paint|Layerize|ParseHTML)$/;

export interface Span {
  start: number;
  end: number;
}

export interface PageRequest extends Span {
  url: string;
  method: string;
  /** As DevTools names it: `Document`, `Script`, `Fetch`. */
  type: string;
  /** When its response began to arrive. */
  answered: number;
  blocksRendering: boolean;
  isLargestPaint: boolean;
  bytes: number;
  callers: Frame[];
}

export interface CallNode {
  frame: Frame & { functionName: string };
  parent?: CallNode;
}

export interface Shift {
  score: number;
  time: number;
  /** The images without a size that caused it, or else the element that moved most. */
  culprit?: number;
  moved?: number;
}

export interface PageTrace extends Span {
  /** Of the last navigation, from its start. */
  vitals: { ttfb?: number; lcp?: number };
  navigatedAt?: number;
  cls: number;
  shifts: Shift[];
  requests: PageRequest[];
  /** The addresses of those that had no answer yet when it ended. */
  unanswered: string[];
  /** The main thread's samples, without the idle ones. */
  samples: (Span & { node: CallNode })[];
  rendering: (Span & { isLayout: boolean; callers: Frame[] })[];
  longTasks: Span[];
  /** The slowest interaction, from its input to its paint, with the time in which its handlers ran. */
  slowest?: Span & { type: "click" | "key"; handling: Span };
  /** Whether the page got a click or a key. Chrome times none once a debugger has paused the document in one. */
  hasInput: boolean;
  cpuProfile?: object;
}

/** The engine was written for a browser, and makes rectangles of the layout shifts. */
class Rectangle {
  constructor(
    readonly x: number = 0,
    readonly y: number = 0,
    readonly width: number = 0,
    readonly height: number = 0,
  ) {}
}

export async function readTrace({ json, clock }: RawTrace): Promise<PageTrace> {
  Reflect.set(globalThis, "DOMRect", Reflect.get(globalThis, "DOMRect") ?? Rectangle);
  const events: Types.Events.Event[] = JSON.parse(json).traceEvents;
  const mark = events.findLast(
    ({ name, args }) =>
      name === "TimeStamp" && (args as { data?: { message?: string } }).data?.message === clock.mark,
  );
  if (!mark)
    throw new Failure(
      "The page did not answer as its trace ended. Close its dialog if it has one, and try again.",
    );
  const processor = TraceProcessor.createWithAllHandlers();
  try {
    await processor.parse(events, {});
    return summarise(
      processor.data as Handlers.Types.HandlerData,
      [...(processor.insights?.values() ?? [])],
      events,
      mark,
      clock.time,
    );
  } finally {
    // The trace engine's handlers keep their data in their modules.
    processor.reset();
  }
}

function summarise(
  data: Handlers.Types.HandlerData,
  insights: Insights.Types.InsightSet[],
  events: Types.Events.Event[],
  mark: Types.Events.Event,
  markedAt: number,
): PageTrace {
  const timeOf = (micro: number): number => markedAt + (micro - mark.ts) / 1000;
  const spanOf = ({ ts, dur = 0 }: { ts: number; dur?: number }): Span => ({
    start: timeOf(ts),
    end: timeOf(ts + dur),
  });
  const framesOf = (stack: Types.Events.CallFrame[] | undefined): Frame[] =>
    (stack ?? []).map((frame) => ({
      ...frame,
      lineNumber: frame.lineNumber - 1,
      columnNumber: frame.columnNumber - 1,
    }));
  const {
    Meta,
    PageLoadMetrics,
    NetworkRequests,
    LayoutShifts,
    UserInteractions,
    Samples,
    LargestImagePaint,
  } = data;

  const navigation = Meta.mainFrameNavigations.at(-1);
  const scores = navigation && PageLoadMetrics.metricScoresByFrameId.get(Meta.mainFrameId)?.get(navigation);
  const lcp = scores?.get("LCP" as Handlers.ModelHandlers.PageLoadMetrics.MetricName)?.timing;
  const largest = LargestImagePaint.lcpRequestByNavigationId.get(navigation?.args.data?.navigationId ?? "");
  const own = NetworkRequests.byTime.filter(
    ({ args: { data }, pid }) =>
      data.url.startsWith("http") &&
      !data.url.includes("/__devtool_") &&
      (Meta.topLevelRendererIds.has(pid) || data.frame === Meta.mainFrameId),
  );
  const requests = own.flatMap((request): PageRequest[] => {
    const {
      url,
      requestMethod = "GET",
      resourceType,
      renderBlocking,
      encodedDataLength,
      stackTrace,
      syntheticData,
      finished,
      hasResponse,
    } = request.args.data;
    if (!hasResponse) return [];
    const { start, end: taken } = spanOf(request);
    // The page may get it later than the network did, as when a mock holds it. A document waits only for the
    // browser to set up its page, which on a busy machine takes long and is not the server's time.
    const delivered = resourceType === "Document" ? 0 : taken;
    const answered = timeOf(syntheticData.downloadStart);
    // A response whose body is never read never finishes.
    const end = finished ? Math.max(answered, delivered, timeOf(syntheticData.finishTime)) : answered;
    const blocksRendering = renderBlocking === "blocking" || renderBlocking === "in_body_parser_blocking";
    return [
      {
        url,
        method: requestMethod,
        type: /fetch|xmlhttp/.test(request.args.data.initiator?.fetchType ?? "") ? "Fetch" : resourceType,
        start,
        answered,
        end,
        blocksRendering,
        isLargestPaint: request === largest,
        bytes: encodedDataLength,
        callers: framesOf(stackTrace),
      },
    ];
  });
  const navigatedAt = navigation && timeOf(navigation.ts);
  const page = own.findLast(
    ({ args: { data } }) => data.resourceType === "Document" && data.frame === Meta.mainFrameId,
  );
  const answered = page && timeOf(page.args.data.syntheticData.downloadStart);

  const onMain = events.filter(({ pid, tid }) => pid === mark.pid && tid === mark.tid);
  const longTasks = onMain
    .filter(({ name, dur = 0 }) => name === "RunTask" && dur > LONG_TASK_MS * 1000)
    .map(spanOf);
  const rendering = onMain.flatMap((event) => {
    const { beginData } = (event.args ?? {}) as { beginData?: { stackTrace?: Types.Events.CallFrame[] } };
    return RENDERING.test(event.name) && event.dur
      ? {
          ...spanOf(event),
          isLayout: event.name.includes("Layout"),
          callers: framesOf(beginData?.stackTrace),
        }
      : [];
  });

  const culprits = insights.flatMap(({ model }) => [...(model.CLSCulprits?.shifts ?? [])]);
  const shifts = LayoutShifts.clusters
    .flatMap(({ events: all }) => all)
    .map((shift): Shift => {
      const { weighted_score_delta: score = 0, impacted_nodes = [] } = shift.args.data ?? {};
      return {
        score,
        time: timeOf(shift.ts),
        culprit: culprits.find(([one]) => one === shift)?.[1].unsizedImages[0]?.backendNodeId,
        moved: impacted_nodes[0]?.node_id,
      };
    });

  const slowest = UserInteractions.longestInteractionEvent;
  const profile = Samples.profilesInProcess.get(mark.pid)?.get(mark.tid)?.parsedProfile;
  return {
    start: timeOf(Meta.traceBounds.min),
    end: markedAt,
    navigatedAt,
    vitals: { ttfb: answered && navigatedAt && answered - navigatedAt, lcp: lcp && lcp / 1000 },
    cls: LayoutShifts.sessionMaxScore,
    shifts,
    requests,
    unanswered: own.flatMap(({ args: { data } }) =>
      data.hasResponse || data.failed || data.finished ? [] : data.url,
    ),
    rendering,
    longTasks,
    slowest: slowest
      ? {
          ...spanOf(slowest),
          type: slowest.type.startsWith("key") ? "key" : "click",
          handling: { start: timeOf(slowest.processingStart), end: timeOf(slowest.processingEnd) },
        }
      : undefined,
    hasInput: onMain.some(
      ({ name, args }) =>
        name === "EventDispatch" &&
        /^(?:click|keydown)$/.test((args as { data?: { type?: string } }).data?.type ?? ""),
    ),
    ...(profile ? samplesOf(profile, timeOf) : { samples: [] }),
  };
}

type Profile = Handlers.ModelHandlers.Samples.ProfileData["parsedProfile"];

function samplesOf(
  profile: Profile,
  timeOf: (micro: number) => number,
): Pick<PageTrace, "samples" | "cpuProfile"> {
  const { samples: ids = [], timestamps, root } = profile;
  const nodes = new Map<number, CallNode>([[root.id, { frame: root.callFrame }]]);
  const all = [root];
  for (const { id, children } of all) {
    for (const child of children) nodes.set(child.id, { frame: child.callFrame, parent: nodes.get(id) });
    all.push(...children);
  }
  const micros = timestamps.map((ms) => Math.round(ms * 1000));
  const samples = ids.flatMap((id, at) => {
    const node = nodes.get(id);
    return node && !/^\((?:idle|program|root)\)$/.test(node.frame.functionName)
      ? { start: timeOf(micros[at] ?? 0), end: timeOf(micros[at + 1] ?? micros[at] ?? 0), node }
      : [];
  });
  const cpuProfile = {
    nodes: all.map(({ id, callFrame, children }) => ({
      id,
      callFrame: { ...callFrame, scriptId: String(callFrame.scriptId) },
      children: children.map((child) => child.id),
    })),
    startTime: micros[0],
    endTime: micros.at(-1),
    samples: ids,
    timeDeltas: ids.map((_, at) => (micros[at] ?? 0) - (micros[at - 1] ?? micros[0] ?? 0)),
  };
  return { samples, cpuProfile };
}
