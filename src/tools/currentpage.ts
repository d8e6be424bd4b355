import { Failure } from "../protocol/failure.ts";
import { formatTime } from "../protocol/time.ts";
import type { OutputOf } from "../protocol/tool.ts";
import type { currentpageTool } from "../protocol/tools/currentpage.ts";
import type { Tab } from "../proxy/channel/tab.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import { entryFields } from "./log-entries.ts";
import type { Handler } from "./tool.ts";

type Session = NonNullable<OutputOf<typeof currentpageTool>["session"]>;

const EVENT_OF = { errors: "error", interactions: "interaction", mutations: "mutation" } as const;
const EVERY_DETAIL = ["resources", "errors", "interactions", "mutations"] as const;
const FLUSH_WAIT_MS = 300;

export const handle: Handler<typeof currentpageTool> = async (input, { services, project }) => {
  const proxy = services.proxies.find(project, input.proxy_id);
  await Promise.all(proxy.tabs.connected().map((tab) => tab.flush(FLUSH_WAIT_MS)));
  if (input.action === "clear") {
    proxy.tabs.clear();
    return { data: { success: true } };
  }
  if (input.action === "list") {
    const sessions = proxy.tabs.all().map((tab) => describe(tab, proxy));
    return { data: { count: sessions.length, sessions } };
  }
  const tab = input.session_id
    ? proxy.tabs.find(input.session_id)
    : (proxy.tabs.focused() ?? proxy.tabs.all().at(-1));
  if (!tab) throw new Failure(`No tab has opened this proxy yet. Open ${proxy.url} in a browser.`);
  const { resources = [], ...timings } = tab.performance ?? {};
  const details = input.detail ?? (input.action === "get" ? EVERY_DETAIL : []);
  const lists = details.map((detail) => {
    if (detail === "resources")
      return [detail, resources.toSorted((a, b) => b.duration - a.duration).slice(0, input.limit)];
    const events = proxy.log.events({ types: [EVENT_OF[detail]], after: tab.historyFrom });
    return [
      detail,
      events
        .filter((event) => event.tab === tab.id)
        .slice(-input.limit)
        .map(entryFields),
    ];
  });
  return {
    data: {
      session: { ...describe(tab, proxy), viewport: tab.viewport, timings, ...Object.fromEntries(lists) },
    },
  };
};

function describe(tab: Tab, proxy: DevProxy): Session {
  // The managed browser's errors reach the log without passing through its tab.
  const logged = (): number =>
    proxy.log.events({ types: ["error"], after: tab.historyFrom }).filter((event) => event.tab === tab.id)
      .length;
  return {
    id: tab.id,
    url: tab.url,
    page_title: tab.title,
    start_time: formatTime(tab.startedAt),
    last_activity: formatTime(tab.lastActivity),
    active: tab.connected,
    resource_count: tab.performance?.resources.length ?? 0,
    error_count: tab.managed ? logged() : tab.count("error"),
    load_time_ms: tab.performance?.load_event_end ?? 0,
    interaction_count: tab.count("interaction"),
    mutation_count: tab.count("mutation"),
  };
}
