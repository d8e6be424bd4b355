import type { DocumentState, Engine, EngineAnswer } from "../../protocol/page-engine.ts";
import { aim, checkHovered, coveredBy, frameView, pointOn } from "./aim.ts";
import { Mark } from "./changes.ts";
import { activeElement, boxOf, elementAt, isTag, isVisible, queryAll, squash } from "./dom.ts";
import { beginTyping, choose, focus } from "./fields.ts";
import { Guard } from "./guard.ts";
import { Handles } from "./handles.ts";
import { identify, isInAlikePlace } from "./identity.ts";
import { drawLabels } from "./labels.ts";
import { Objected } from "./objection.ts";
import { locate, outline } from "./outline.ts";
import { rest } from "./rest.ts";
import { shownText } from "./roles.ts";
import { scroll } from "./scroll.ts";
import { Surveys } from "./survey.ts";
import { syntheticClick, syntheticType } from "./synthetic.ts";

const MAX_MATCHES = 8;
const MAX_SEARCHED_TEXT = 2_000_000;

export interface RunningEngine {
  document: Document;
  /** Null once the document has been replaced. */
  invoke(method: keyof Engine, args: unknown[]): Promise<EngineAnswer | null>;
  element(handle: number): Element | undefined;
  guard: Guard;
}

/** The engine of one document. The daemon joins those of a page's frames. */
export function startEngine(document: Document): RunningEngine {
  const handles = new Handles(document);
  const guard = new Guard(document, handles);
  const engine = createEngine(document, handles, guard);
  return {
    guard,
    element: (handle) => handles.peek(handle)?.element,
    document,
    async invoke(method, args): Promise<EngineAnswer | null> {
      if (!document.defaultView) return null;
      try {
        // JSON has turned each argument that was left out into null.
        const value = await Reflect.apply(
          engine[method],
          engine,
          args.map((arg) => arg ?? undefined),
        );
        return { value };
      } catch (error) {
        if (error instanceof Objected) return { objection: error.objection };
        throw error;
      }
    },
  };
}

function createEngine(document: Document, handles: Handles, guard: Guard): Engine {
  const surveys = new Surveys(document, handles);
  const rootOr = (handle: number | undefined): Element =>
    handle === undefined ? (document.body ?? document.documentElement) : handles.verify(handle);
  let mark: Mark | undefined;
  let labels: Element | undefined;
  return {
    state: () => stateOf(document),
    outline: (request) => outline(rootOr(request.root), handles, request),
    locate: (locator) => {
      const found = locate(document, locator);
      return {
        count: found.length,
        matches: found.slice(0, MAX_MATCHES).map((match) => handles.describe(match)),
      };
    },
    frames: () =>
      queryAll(document, "iframe,frame")
        .filter(isVisible)
        .map((frame) => handles.hold(frame).id),
    frameView: (frame) => frameView(handles.get(frame).element as HTMLElement),
    checkEntry: (frame, point) => {
      const hit = elementAt(document, point);
      if (hit !== handles.get(frame).element)
        throw hit ? coveredBy(handles, hit) : new Objected({ reason: "hidden" });
    },
    describe: (handle) => handles.describe(handles.verify(handle)),
    text: (handle, limit) =>
      shownText(rootOr(handle), limit * 2)
        .replace(/\s*\n\s*/g, "\n")
        .replace(/ {2,}/g, " ")
        .trim()
        .slice(0, limit),
    hasText: (text) =>
      squash(shownText(rootOr(undefined), MAX_SEARCHED_TEXT))
        .toLowerCase()
        .includes(squash(text).toLowerCase()),
    aim: (handle, request) => aim(handles, handle, request),
    reveal: (handle) => {
      const element = handles.verify(handle);
      if (!isVisible(element) || boxOf(element).height * boxOf(element).width === 0)
        throw new Objected({ reason: "hidden" });
      element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      return boxOf(element);
    },
    guard: (handle, gesture, pointer) => {
      if (pointer) checkHovered(handles, handles.verify(handle), pointer);
      guard.arm(handle, gesture, pointer);
    },
    fence: () => guard.arm(undefined, "click"),
    verdict: () => guard.disarm(),
    focus: (handle) => focus(handles.verify(handle)),
    focused: () => {
      const element = activeElement(document);
      return element && element !== document.body ? handles.describe(element) : undefined;
    },
    beginTyping: (handle, text) => beginTyping(handles.verify(handle), text),
    choose: (handle, value) => {
      const element = handles.verify(handle);
      if (isTag(element, "select")) choose(element, value);
      return isTag(element, "select");
    },
    scroll: (request) =>
      scroll(document, request.handle ? handles.verify(request.handle) : undefined, request),
    mark: (target) => {
      mark = new Mark(document, handles, target);
    },
    changes: (request) => {
      const changes = mark?.changes(request) ?? { appeared: [], vanished: [], more: 0, blank: false };
      mark = undefined;
      return changes;
    },
    rest: () => rest(document),
    survey: (id) => surveys.take(id),
    probe: (point, survey) => surveys.probe(point, survey),
    drawLabels: (wanted) => {
      labels?.remove();
      labels = wanted.length > 0 ? drawLabels(document, wanted) : undefined;
    },
    syntheticClick: (handle, gesture) => {
      const element = handles.verify(handle);
      syntheticClick(element, pointOn(handles, element), gesture, () => {
        if (!isInAlikePlace(handles.get(handle).shown, identify(element))) handles.verify(handle);
      });
    },
    syntheticType: (handle, text, submit) => syntheticType(handles.verify(handle), text, submit),
  };
}

function stateOf(document: Document): DocumentState {
  const view = document.defaultView as Window;
  const page = document.scrollingElement ?? document.documentElement;
  const { offsetLeft = 0, offsetTop = 0 } = view.visualViewport ?? {};
  return {
    url: document.URL,
    title: document.title,
    viewport: { width: view.innerWidth, height: view.innerHeight },
    dpr: view.devicePixelRatio,
    scroll: { x: view.scrollX, y: view.scrollY },
    content: { width: page?.scrollWidth ?? 0, height: page?.scrollHeight ?? 0 },
    pan: { x: offsetLeft, y: offsetTop },
  };
}
