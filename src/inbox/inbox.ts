import type { Database } from "bun:sqlite";
import { z } from "zod";
import type { ErrorFeed } from "../errors/feed.ts";
import { formatReport } from "../errors/format.ts";
import type { Captures } from "../platform/captures.ts";
import { logWarning } from "../platform/log.ts";
import type { Conversation, Message } from "../protocol/inbox.ts";
import { maskUrl } from "../protocol/secrets.ts";
import type { LateResult, Tab } from "../proxy/channel/tab.ts";
import type { PageCaller, ProxyManager } from "../proxy/manager.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import { Composer } from "./compose.ts";
import { formatMessage, titleOf, wordsOf } from "./format.ts";
import { originOf } from "./origin.ts";
import { answerPageTools } from "./page-tools.ts";
import { MessageQueue } from "./queue.ts";
import { MessageStore } from "./store.ts";
import { type Submission, submissionSchema } from "./submission.ts";

const PANEL_HISTORY = 30;
const ATTACHED_ERRORS = 25;

interface Parts {
  database: Database;
  captures: Captures;
  proxies: ProxyManager;
  errors: ErrorFeed;
}

/** The queue of messages for the agent, joined to the pages that fill it and show its state. */
export class Inbox extends MessageQueue {
  readonly #composer: Composer;
  /** What each project's tabs were last told. */
  readonly #told = new Map<string, Conversation>();

  constructor(private readonly parts: Parts) {
    super(new MessageStore(parts.database));
    this.#composer = new Composer(parts.captures);
    const { proxies } = parts;
    proxies.answer("inbox.send", submissionSchema, async (submission, { proxy, tab }) => {
      return (await this.submit(proxy.project, submission, proxy, tab)).id;
    });
    proxies.answer("inbox.conversation", z.unknown(), (_, { proxy }) => this.#conversation(proxy.project));
    proxies.answer("inbox.drop", z.string(), (id, { proxy }) => this.settle(proxy.project, id, "dropped"));
    proxies.onLateResult((late) => {
      this.#addLateResult(late).catch((error) => logWarning("A late result could not be queued", error));
    });
    answerPageTools(parts);
    this.onChange((project) => this.#tellTabs(project));
  }

  /** The environment of the project's `agnt run` wrapper, if one is running. */
  wrapperEnv(project: string): Record<string, string> | undefined {
    return this.sessions.recipient(project)?.caller.env;
  }

  async submit(project: string, submission: Submission, proxy?: DevProxy, tab?: Tab): Promise<Message> {
    const { type, key } = submission;
    const known = this.find(project, key);
    if (known) return known;
    const { text, attachments, entry } = await this.#composer.compose(submission, {
      currentErrors: () => this.#currentErrors(project),
      originOf: (clues) => originOf(this.parts.errors, project, clues),
    });
    const page =
      submission.page && proxy?.options.redact ? maskUrl(submission.page) : (submission.page ?? tab?.url);
    const message = this.add(project, { type, key, text, attachments, page, proxy: proxy?.id });
    // The log has no type of its own for a choice.
    const chose = type === "design_choice" && { ...entry, message: wordsOf(message), chosen: true };
    proxy?.log.record(type === "design_choice" ? "design_chat" : type, chose || entry, {
      url: page,
      tab: tab?.id,
    });
    return message;
  }

  async #currentErrors(project: string): Promise<string> {
    const incidents = await this.parts.errors.collect(project, {});
    return formatReport(incidents.slice(0, ATTACHED_ERRORS), incidents);
  }

  async #addLateResult({ proxy, tab, code, result }: LateResult & PageCaller): Promise<void> {
    const attachments = await Promise.all([
      this.#composer.withText("data", "Code", code),
      this.#composer.withText("data", "Result", JSON.stringify(result) ?? "undefined"),
    ]);
    this.add(proxy.project, { type: "late_result", text: "", page: tab.url, proxy: proxy.id, attachments });
  }

  #conversation(project: string): Conversation {
    const messages = this.history(project, PANEL_HISTORY).map((message) => ({
      ...message,
      text: wordsOf(message),
      attachments: message.attachments
        .filter(({ type }) => type !== "markup" && type !== "data")
        .map((attachment) => attachment.source ?? attachment.selector ?? titleOf(attachment)),
      copy: message.state === "queued" || message.state === "held" ? formatMessage(message) : undefined,
    }));
    return { agent: this.sessions.recipient(project)?.code, messages };
  }

  #tellTabs(project: string): void {
    const tabs = this.parts.proxies.list(project).flatMap((proxy) => proxy.tabs.connected());
    if (tabs.length === 0) return void this.#told.delete(project);
    const conversation = this.#conversation(project);
    if (Bun.deepEquals(conversation, this.#told.get(project))) return;
    this.#told.set(project, conversation);
    for (const tab of tabs) if (!tab.managed) tab.push("inbox", conversation);
  }
}
