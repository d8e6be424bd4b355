import type {
  Described,
  DocumentState,
  Engine,
  EngineAnswer,
  Objection,
  Verdict,
} from "../../core/tabs/page-engine.ts";
import { ask } from "../instruments/bridge.ts";
import { aim, checkHit, checkHovered, coveredBy, frameView, pointOn, pointsIn, stillness } from "./aim.ts";
import { busySigns } from "./busy.ts";
import { Mark } from "./changes.ts";
import { CustomSelect, choose } from "./choices.ts";
import {
  activeElement,
  boxOf,
  contains,
  elementAt,
  isTag,
  isVisible,
  nextFrame,
  queryAll,
  squash,
} from "./dom.ts";
import { dropPoint, isOnSide, placeBeside } from "./drops.ts";
import { fieldIn } from "./editors.ts";
import { focus, isCaretAstray, paste, planTyping, readTyped, selectContent, setValue } from "./fields.ts";
import { Guard } from "./guard.ts";
import { Handles } from "./handles.ts";
import { drawLabels } from "./labels.ts";
import { candidatesFor, landmarksFor } from "./landmarks.ts";
import { inOneRead } from "./memo.ts";
import { Objected } from "./objection.ts";
import { locate, outline } from "./outline.ts";
import { overflowingPanes, rememberScroll } from "./panes.ts";
import { rest, restAhead, settle } from "./rest.ts";
import { shownText } from "./roles.ts";
import { rowTexts } from "./row-texts.ts";
import { scroll } from "./scroll.ts";
import { isSecretField } from "./states.ts";
import { alertsIn, StepWatch } from "./step-watch.ts";
import { Surveys } from "./survey.ts";
import { edit, syntheticPress } from "./synthetic-keys.ts";
import { SyntheticPointer } from "./synthetic-pointer.ts";
import { selectText } from "./text-selection.ts";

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
      // JSON has turned each argument that was left out into null.
      const given = args.map((arg) => arg ?? undefined);
      try {
        return { value: await Reflect.apply(engine[method], engine, given) };
      } catch (error) {
        if (error instanceof Objected) return { objection: await reconsidered(error.objection, handles) };
        throw error;
      }
    },
  };
}

/** A number that is seen to tick was no reason to refuse, so the action may be tried again. */
async function reconsidered(objection: Objection, handles: Handles): Promise<Objection> {
  return objection.reason === "stale" && (await handles.resolveDoubt())
    ? { ...objection, passing: true }
    : objection;
}

function createEngine(document: Document, handles: Handles, guard: Guard): Engine {
  const surveys = new Surveys(document, handles);
  const rootOr = (handle: number | undefined): Element =>
    handle === undefined ? (document.body ?? document.documentElement) : handles.verify(handle);
  let mark: Mark | undefined;
  let watch: StepWatch | undefined;
  let labels: Element | undefined;
  let restoreScroll: (() => void) | undefined;
  let custom: CustomSelect | undefined;
  const pointer = new SyntheticPointer(document);
  /** For what follows the first input, by which the element may have changed. */
  const current = (handle: number): Element => handles.get(handle).element;
  const focused = (handle: number): Element => {
    const active = activeElement(document);
    if (!contains(current(handle), active)) throw coveredBy(handles, active ?? document.documentElement);
    return current(handle);
  };
  const recorded = (element: Element, row: string | undefined): ReturnType<typeof landmarksFor> =>
    landmarksFor(element, row, handles.describe(element).hint);
  const innerField = (handle: number | undefined): Described | undefined => {
    const field = fieldIn(rootOr(handle));
    return field && field !== handles.peek(handle ?? 0)?.element ? handles.describe(field) : undefined;
  };
  const caretIn = (field: number | undefined): Pick<Verdict, "isCaretAstray"> => {
    const element = field === undefined ? undefined : handles.peek(field)?.element;
    return { isCaretAstray: element && isCaretAstray(element) };
  };
  const opened = (): CustomSelect => {
    if (!custom) throw new Error("No select has been opened.");
    return custom;
  };
  return {
    state: () => stateOf(document),
    outline: (request) => inOneRead(() => outline(rootOr(request.root), handles, request)),
    locate: (locator) =>
      inOneRead(() => {
        const found = locate(document, locator);
        return {
          count: found.length,
          matches: found.slice(0, MAX_MATCHES).map((match) => handles.describe(match)),
        };
      }),
    landmarks: (handle, row) => inOneRead(() => recorded(handles.verify(handle), row)),
    candidates: (sought) => inOneRead(() => candidatesFor(document, handles, sought)),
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
    rowTexts: (words, limit) => inOneRead(() => rowTexts(document, handles, words, limit)),
    isShown: (handle) => {
      const element = handles.peek(handle)?.element;
      return element?.isConnected === true && isVisible(element);
    },
    aim: (handle, request) => aim(handles, handle, request),
    reveal: (handle) => {
      const element = handles.verify(handle);
      if (!isVisible(element) || boxOf(element).height * boxOf(element).width === 0)
        throw new Objected({ reason: "hidden" });
      element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      return boxOf(element);
    },
    guard: async (handle, gesture, pointer) => {
      if (pointer) await checkHovered(handles, handle, pointer);
      guard.arm(handle, gesture, pointer);
    },
    fence: () => guard.arm(undefined, "click"),
    verdict: async (field) => {
      const { outcome, objection } = guard.disarm();
      return { outcome, objection: objection && (await reconsidered(objection, handles)), ...caretIn(field) };
    },
    notice: (handle) => handles.peek(handle)?.notice,
    focus: (handle) => focus(handles.verify(handle)),
    focused: () => {
      const element = activeElement(document);
      return element && element !== document.body ? handles.describe(element) : undefined;
    },
    isSecret: (handle) => isSecretField(handles.get(handle).element),
    fieldIn: innerField,
    prepareTyping: async (named, { text, append, attempt }) => {
      const inner = innerField(named);
      const handle = inner?.handle ?? named;
      if (handle === undefined) return undefined;
      const pointer = await aim(handles, handle, { attempt, enabled: true, still: false, inside: true });
      const field = current(handle);
      return { inner, pointer, plan: planTyping(field, text, append), isSecret: isSecretField(field) };
    },
    planTyping: (handle, text, append) => planTyping(handles.verify(handle), text, append),
    selectContent: (handle, append) => selectContent(current(handle), append),
    setValue: (handle, text) => {
      focus(current(handle));
      setValue(current(handle) as HTMLInputElement, text);
    },
    paste: (handle, text) => paste(focused(handle), text),
    readTyped: async (handle, text, append, afterFrame) => {
      if (afterFrame) await restAhead(document);
      return readTyped(current(handle), text, append);
    },
    nextFrame: () => nextFrame(document),
    selectText: (handle, text) => selectText(rootOr(handle), text),
    choose: (handle, values, isList) => {
      const element = handles.verify(handle);
      if (isTag(element, "select")) return choose(element, values, isList);
      custom = new CustomSelect(element, handles);
      return undefined;
    },
    suggestions: (handle) => {
      const { list } = current(handle) as HTMLInputElement;
      return list?.options ? [...list.options].map(({ value, label }) => ({ value, label })) : undefined;
    },
    searchOptions: (wanted) => inOneRead(() => opened().search(wanted)),
    scanOptions: (wanted, isLast) => opened().scan(wanted, isLast),
    readChoice: (handle, wanted) => {
      const element = current(handle);
      if (!isTag(element, "select")) return opened().missing(wanted);
      const chosen = [...element.selectedOptions].map(({ label }) => label);
      const isSame = chosen.length === wanted.length;
      return {
        labels: isSame ? wanted.filter((label) => !chosen.includes(label)) : [...wanted, ""],
        shown: chosen.join(", "),
      };
    },
    pointsIn: (handle, points) => pointsIn(current(handle), points),
    dropPoint: async (zone, { place, source, from, moment }) => {
      const element = current(zone);
      if (moment === "arrived") await stillness(element);
      if (moment === "begun")
        element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      if (moment === "arrived" && place && isOnSide(element, place, from)) return undefined;
      return dropPoint(
        element,
        place,
        source === undefined ? undefined : handles.peek(source)?.element,
        from,
      );
    },
    placeBeside: (source, zone) => placeBeside(handles.verify(source), handles.verify(zone)),
    scroll: (request) =>
      scroll(document, request.handle ? handles.verify(request.handle) : undefined, request),
    beginStep: (step, target, row) => {
      watch?.stop();
      const element = target === undefined ? undefined : handles.get(target).element;
      const landmarks = inOneRead(() => {
        mark = new Mark(document, handles, target);
        return element && recorded(element, row);
      });
      watch = new StepWatch(document, element);
      ask(document, "begin", step);
      return landmarks;
    },
    settle: (step, waitMs) => settle(document, step, waitMs, () => watch?.leaving === true),
    endStep: (step, wantsQuiet) => {
      watch?.stop();
      const blocked = watch?.blocked(handles) ?? [];
      const quiet = wantsQuiet ? inOneRead(() => watch?.quietEffects(handles)) : undefined;
      const end = ask(document, "end", step);
      watch = undefined;
      return { blocked, quiet, timers: end?.timers ?? [], watched: end !== undefined };
    },
    changes: (request) => {
      const changes = inOneRead(() => mark?.changes(request)) ?? {
        appeared: [],
        vanished: [],
        more: 0,
        blank: false,
      };
      mark = undefined;
      return changes;
    },
    alerts: () => alertsIn(document),
    busy: () => busySigns(document),
    handlers: (handle, types) => {
      const { element } = handles.get(handle);
      // From outside, a question to an element in a closed shadow root seems to be to its host.
      return (element.getRootNode() as ShadowRoot).mode === "closed"
        ? undefined
        : ask(element, "handlers", types);
    },
    rest: () => rest(document),
    overflowingPanes: (usual, isFrame) => overflowingPanes(document, usual, isFrame),
    rememberScroll: () => {
      restoreScroll = rememberScroll(document);
    },
    restoreScroll: () => restoreScroll?.(),
    survey: (id) => inOneRead(() => surveys.take(id)),
    probe: (point, survey) => surveys.probe(point, survey),
    drawLabels: (wanted) => {
      labels?.remove();
      labels = wanted.length > 0 ? drawLabels(document, wanted) : undefined;
    },
    syntheticClick: (handle, gesture, aimed, modifiers = []) => {
      const element = handles.verify(handle);
      if (aimed?.anchor) checkHit(handles, element, aimed);
      pointer.click(
        aimed?.anchor ? aimed : pointOn(handles, element, aimed?.inside),
        gesture,
        modifiers,
        () => {
          if (!handles.isInPlace(handle)) handles.verify(handle);
        },
      );
    },
    syntheticPointer: (action, point, handle) => {
      if (handle !== undefined) checkHit(handles, handles.verify(handle), point);
      pointer[action](point);
    },
    syntheticPress: (chord, handle) => {
      if (handle !== undefined) focused(handle);
      return syntheticPress(document, chord);
    },
    syntheticInsert: (text, handle) => {
      if (handle !== undefined) focused(handle);
      edit(activeElement(document) ?? document.documentElement, "insertText", "insertText", text);
      return { outcome: "passed", ...caretIn(handle) };
    },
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
