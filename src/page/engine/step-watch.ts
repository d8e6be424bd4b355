import type { BlockedField, QuietEffects } from "../../core/tabs/page-engine.ts";
import { ask, instrumentsOf } from "../instruments/bridge.ts";
import { isOwnUi } from "../instruments/describe.ts";
import {
  activeElement,
  boxOf,
  closest,
  contains,
  isElement,
  isTag,
  isVisible,
  matches,
  queryAll,
  squash,
} from "./dom.ts";
import type { Handles } from "./handles.ts";
import { nameOf } from "./names.ts";
import { FIELD_ROLES, roleOf, shownText } from "./roles.ts";

/** What a step does to a document that its outline does not show. */

const MAX = { fields: 3, alerts: 3, alertLength: 300, nodes: 200 };
/** The roles and classes under which frameworks and CSS libraries show a form's errors. */
const ALERTS =
  '[role=alert],[class*="error" i],[id*="error" i],.alert,.alert-danger,.invalid-feedback,.flash,.is-danger,.text-danger';
/** An error that has no such class, as in Django's own sign-in template, is known by its words beside a form. */
const COMPLAINT =
  /^(?!if\b).*\b(?:invalid|incorrect|failed|wrong (?:password|user|e-?mail)|try again|(?:did|do|does) ?n[o'’]t match)\b/i;

export class StepWatch {
  /** Whether the document has been asked to unload. The managed browser knows that without a listener. */
  leaving = false;
  readonly #stop = new AbortController();
  readonly #invalid = new Set<HTMLInputElement>();
  /** For each element, what its attributes were. */
  readonly #attributes = new Map<Element, Map<string, string | null>>();
  readonly #added = new Set<Element>();
  readonly #removed = new Set<Element>();
  readonly #observer = new MutationObserver((records) => this.#note(records));
  readonly #startedAt = performance.now();
  readonly #loads = new PerformanceObserver((list) => this.#noteLoads(list.getEntries()));
  readonly #focused: Element | undefined;
  #click?: MouseEvent;
  #link?: HTMLAnchorElement;
  #script?: string;
  #attempted = false;
  #submitted = false;
  #scrolled = false;

  constructor(
    private readonly document: Document,
    private readonly target: Element | undefined,
  ) {
    const options = { capture: true, signal: this.#stop.signal };
    const view = document.defaultView as Window;
    // Neither form events nor mutations leave a shadow root.
    for (const root of new Set([document, target?.getRootNode() ?? document])) {
      const listen = (type: string, heard: (event: Event) => unknown): void =>
        (root === document ? view : root).addEventListener(type, heard, options);
      listen("invalid", ({ target: field }) => this.#invalid.add(field as HTMLInputElement));
      listen("submit", () => (this.#submitted = true));
      listen("keydown", (event) => (this.#attempted ||= (event as KeyboardEvent).key === "Enter"));
      listen("click", (event) => this.#clicked(event as MouseEvent));
      this.#observer.observe(root, {
        subtree: true,
        childList: true,
        attributes: true,
        attributeOldValue: true,
      });
    }
    // The scroll that brought the target into view is announced only with the next frame.
    const box = target && JSON.stringify(boxOf(target));
    const isMoved = (scroller: unknown): boolean =>
      !target ||
      !contains(scroller === document ? document.documentElement : (scroller as Element), target) ||
      JSON.stringify(boxOf(target)) !== box;
    view.addEventListener("scroll", (event) => (this.#scrolled ||= isMoved(event.target)), options);
    if (instrumentsOf(window)) view.addEventListener("beforeunload", () => (this.leaving = true), options);
    this.#focused = activeElement(document);
    this.#loads.observe({ type: "resource" });
  }

  stop(): void {
    this.#note(this.#observer.takeRecords());
    this.#observer.disconnect();
    this.#noteLoads(this.#loads.takeRecords());
    this.#loads.disconnect();
    this.#stop.abort();
  }

  /** The fields for which the browser refused to submit a form. An app may also check them while one types. */
  blocked(handles: Handles): BlockedField[] {
    if (this.#submitted || !this.#attempted) return [];
    return [...this.#invalid].slice(0, MAX.fields).map((field) => ({
      message: field.validationMessage,
      field: isVisible(field) ? handles.describe(field) : undefined,
      name: field.name || field.id || nameOf(field, roleOf(field)),
    }));
  }

  quietEffects(handles: Handles): QuietEffects {
    const { document, target } = this;
    const focused = activeElement(document);
    const takesFocus =
      focused !== undefined &&
      focused !== document.body &&
      (focused === this.#focused
        ? focused === target && this.#click !== undefined && FIELD_ROLES.has(roleOf(focused))
        : !target || !contains(focused, target) || FIELD_ROLES.has(roleOf(focused)));
    const shows = (selector: string): boolean => queryAll(document, selector).some(isVisible);
    return {
      mutations: this.#mutations().slice(0, 3),
      scrolled: this.#scrolled,
      focused: takesFocus ? handles.describe(focused) : undefined,
      link: this.#click?.defaultPrevented ? undefined : this.#link?.href,
      script: this.#script,
      calls: ask(document, "calls") ?? [],
      unwatched: [...(shows("canvas") ? ["canvas"] : []), ...(shows("iframe") ? ["frame"] : [])],
    };
  }

  #clicked(event: MouseEvent): void {
    this.#attempted = true;
    this.#click = event;
    const link = closest(event.composedPath()[0] as Element, (at) => isTag(at, "a")) as
      | HTMLAnchorElement
      | undefined;
    const leadsAway =
      link?.href &&
      (link.target || link.hasAttribute("download") || !/^(?:https?|javascript):/.test(link.href));
    this.#link = leadsAway ? link : undefined;
  }

  /** A script that arrives is on no record. An image does not count, since scrolling to the target loads some. */
  #noteLoads(entries: PerformanceEntry[]): void {
    const isScript = ({ name, initiatorType, startTime }: PerformanceResourceTiming): boolean =>
      initiatorType === "script" && startTime >= this.#startedAt && !name.includes("/__devtool_");
    this.#script ??= (entries as PerformanceResourceTiming[]).find(isScript)?.name;
  }

  #note(records: MutationRecord[]): void {
    if (records.length === 0 || ask(this.document, "isBackground")) return;
    for (const { target, attributeName, oldValue, addedNodes, removedNodes } of records.slice(0, MAX.nodes)) {
      if (attributeName && this.#attributes.size < MAX.nodes) {
        const before = this.#attributes.get(target as Element) ?? new Map<string, string | null>();
        if (!before.has(attributeName)) before.set(attributeName, oldValue);
        this.#attributes.set(target as Element, before);
      }
      for (const node of addedNodes)
        if (isElement(node) && this.#added.size < MAX.nodes) this.#added.add(node);
      for (const node of removedNodes)
        if (isElement(node) && !this.#added.has(node) && this.#removed.size < MAX.nodes)
          this.#removed.add(node);
    }
  }

  /** What is different now. A change that was undone, or a ripple that a button draws in itself, is not. */
  #mutations(): string[] {
    const drawsRipple = (element: Element): boolean =>
      /ripple|wave/i.test(element.getAttribute("class") ?? "");
    // A CSS-in-JS library adds the ripple's rules when it is first drawn.
    const hasRipple = [...this.#added].some(drawsRipple);
    const isRipple = (element: Element): boolean =>
      isOwnUi(element) || drawsRipple(element) || (hasRipple && isTag(element, "style"));
    const attributes = [...this.#attributes].flatMap(([element, before]) =>
      [...before]
        .filter(
          ([name, value]) =>
            element.isConnected && !isRipple(element) && (element.getAttribute(name) ?? "") !== (value ?? ""),
        )
        .filter(([name]) => !(element === this.target && /^data-.*(?:hover|focus|press)/.test(name)))
        .map(
          ([name]) =>
            `${name} of <${element.localName}> is ${JSON.stringify(name === "value" ? "new" : (element.getAttribute(name)?.slice(0, 60) ?? null))}`,
        ),
    );
    const tags = (elements: Set<Element>, connected: boolean, verb: string): string[] =>
      [...elements]
        .filter((element) => element.isConnected === connected && !isRipple(element))
        .map(({ localName }) => `<${localName}> was ${verb}`);
    return [
      ...new Set([
        ...attributes,
        ...tags(this.#added, true, "added"),
        ...tags(this.#removed, false, "removed"),
      ]),
    ];
  }
}

/** The texts that a page shows as alerts or errors, as after a sign-in that failed. */
export function alertsIn(document: Document): string[] {
  const complaints = [...document.querySelectorAll("form p,p:has(~ form)")].filter(({ textContent }) =>
    COMPLAINT.test(squash(textContent.slice(0, 2 * MAX.alertLength))),
  );
  const marked = [...document.querySelectorAll(ALERTS), ...complaints];
  const shown = marked.slice(0, MAX.nodes).flatMap((element) => {
    const { width, height } = boxOf(element);
    const isMessage =
      !matches(element, "html,body,label,a,button,input,code *,pre *") &&
      !element.querySelector("input,select,textarea");
    // A route announcer is one pixel, for screen readers.
    const text =
      isMessage && width > 1 && height > 1 && isVisible(element)
        ? squash(shownText(element, MAX.alertLength + 1))
        : "";
    // A badge in the error colour holds only a count.
    const isAlert = element.role === "alert" || (text.length <= MAX.alertLength && /\p{L}/u.test(text));
    return text && isAlert ? { element, text } : [];
  });
  const outermost = shown.filter(
    ({ element }) => !shown.some((other) => other.element !== element && other.element.contains(element)),
  );
  return [...new Set(outermost.map(({ text }) => text.slice(0, MAX.alertLength)))].slice(0, MAX.alerts);
}
