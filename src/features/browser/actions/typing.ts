import type { Engine, FieldPlan, PreparedField, TypedText, Verdict } from "../../../core/tabs/page-engine.ts";
import { type Realm, unlessExpected } from "../../../core/tabs/realm.ts";
import type { Target } from "../../../core/tabs/tab.ts";
import type { Step } from "../../../core/timeline/kinds/step.ts";
import { maskText } from "../../../core/timeline/masking.ts";
import { UsageFailure } from "../../../lib/failure.ts";
import { quote } from "../../../lib/text.ts";
import { keyFor, parseChord } from "../chromium/keys.ts";
import { poll, type TabContext } from "../context.ts";
import { readSecret } from "../secrets.ts";
import { stepReply } from "../steps/reply.ts";
import { acceptVerdict, actOn, type StepResult, stepTarget, takeStep } from "../steps/take-step.ts";
import { aim, namesTarget, type TargetQuery } from "../targets.ts";
import { type Action, defineAction } from "./action.ts";
import { element, flag, secret, text, words } from "./parameters.ts";

/** For widgets that listen for keys, a short text or a number is typed key by key. */
const BY_KEYS = /^(?:\P{Cc}{0,8}|[^\p{L}\p{Cc}]{0,40})$/u;
/** A text that a field has garbled is typed again key by key, up to this length. */
const RETYPED = /^\P{Cc}{1,200}$/u;
const PASTE_MS = 1500;
/** What any other key does, such as moving the caret, may leave no trace that agnt looks for. */
const KEY_EVENTS: Record<string, string[] | undefined> = {
  Enter: ["keydown", "keypress", "keyup", "click"],
  Escape: ["keydown", "keyup"],
};

/** `insert` puts in all but the last character at once. `slowly` clears the field, and waits a frame after each key. */
type Method = "insert" | "keys" | "slowly" | "paste";

export interface Typing {
  text: string;
  /** The variable that `text` came from. */
  secret?: string;
  append?: boolean;
  submit?: boolean;
}

export const TYPING_ACTIONS: Action[] = [
  defineAction({
    name: "type",
    summary: "Replace the text of a field or an editor, and read it back",
    example: 'agnt browser type e3 "hello" --submit',
    input: {
      text: text.optional(),
      secret,
      submit: flag("Press Enter afterwards"),
      append: flag("Add the text to what the field holds"),
      ...element,
    },
    positional: ["ref", "text"],
    hints: { secret: ".env variable to type" },
    unlisted: ["append"],
    needs: "tab",
    check({ text, secret }): void {
      if (secret && text) throw new UsageFailure("browser type takes text or secret, not both.");
      if (!secret && text === undefined)
        throw new UsageFailure(
          "browser type needs text (what to type), or secret (the name of a variable that holds it).",
        );
    },
    async run(context, input) {
      const text = input.secret ? readSecret(context, input.secret) : (input.text ?? "");
      return stepReply(context, await type(context, input, { ...input, text }));
    },
  }),
  defineAction({
    name: "press",
    summary: "Press a key or a chord, in an element or wherever the focus is",
    example: "agnt browser press Control+a",
    input: { key: words("A key or chord: Enter, ArrowDown, Control+a", 100), ...element },
    positional: ["key"],
    needs: "tab",
    run: async (context, input) => stepReply(context, await press(context, input, input.key)),
  }),
  defineAction({
    name: "select_text",
    summary: "Select a text in an element or on the page, or all of an element's text",
    example: 'agnt browser select-text e3 "brown fox"',
    input: { text: text.optional(), ...element },
    positional: ["ref", "text"],
    needs: "tab",
    run: async (context, input) =>
      stepReply(context, await selectText(context, input, input.text || undefined)),
  }),
];

export async function type(context: TabContext, query: TargetQuery, typing: Typing): Promise<StepResult> {
  const { text, secret, append = false, submit = false } = typing;
  let field: Target | undefined;
  let typed: TypedText | undefined;
  let isSubmitted = false;
  const work: Parameters<typeof actOn>[3] = async (target, { attempt, begin }) => {
    const prepared = await prepare(target, { text, append, attempt });
    const isSecret = secret || (text !== "" && prepared.isSecret);
    field = prepared.field;
    await begin({
      kind: "type",
      target: stepTarget(target),
      text: isSecret ? undefined : text,
      secret,
      submit,
      append: append || undefined,
    });
    typed = await fill(context, field, prepared.plan, typing);
    // A field for tags keeps only what follows the last comma.
    const isTail = /[,;]/.test(text) && typed?.value !== undefined && text.endsWith(typed.value);
    isSubmitted = submit && (isTail || !isWrong(typed));
    if (isSubmitted) await context.tab.input.press(field.realm, parseChord("Enter"));
  };
  // The page may rewrite the text once its timers and requests are over.
  const atRest = async (): Promise<void> => {
    if (!field || submit) return;
    typed =
      (await field.realm.call("readTyped", field.handle, text, append, false).catch(unlessExpected)) ?? typed;
  };
  const result = await actOn(context, query, "Typed into", work, { atRest });
  const { dialog, closed, leaving, page } = result.effects;
  const isInterrupted = Boolean(dialog || closed || leaving);
  // A secret that the field has cut or garbled would not be known by its value.
  if (secret && typed?.value) typed = { ...typed, value: undefined };
  const enter = isSubmitted ? " and pressed Enter" : "";
  const verdict =
    typed || isInterrupted || page ? verdictOn(typed) : "; it was gone before it could be read back";
  const failed = typed?.outcome === "unchanged" ? !isSubmitted : submit && !isSubmitted && !isInterrupted;
  const summary =
    failed && typed?.outcome === "unchanged"
      ? result.summary.replace(/^Typed into/, "The text did not arrive in")
      : result.summary;
  return {
    ...result,
    failed,
    summary: `${summary}${enter}${verdict}${submit && failed ? ". Enter was not pressed" : ""}`,
  };
}

function isWrong(typed: TypedText | undefined): boolean {
  return typed?.outcome === "different" || typed?.outcome === "unchanged";
}

function verdictOn(typed: TypedText | undefined): string {
  const value = typed?.value === undefined ? undefined : quote(maskText(typed.value), 200);
  switch (typed?.outcome) {
    case "formatted":
      return value ? `; it formatted the text as ${value}` : "; it formatted the text";
    case "partly-read":
      return "; only the lines that it draws could be read back, and those are right";
    case "different":
      return `, but it does not hold what was typed${value ? `: it reads ${value}` : ""}`;
    case "unchanged":
      return `: it ${typed.value ? `still reads ${value}` : typed.value === "" ? "is still empty" : "is unchanged"}`;
    default:
      return "";
  }
}

/** Finds the field, which for an editor may be named by the box or the frame around it, and objects if it is out of reach. */
async function prepare(
  target: Target,
  request: Parameters<Engine["prepareTyping"]>[1],
): Promise<PreparedField & { field: Target }> {
  const frame = target.role === "iframe" ? await target.realm.child(target.handle) : undefined;
  const inFrame = await frame?.call("prepareTyping", undefined, request);
  const realm = (inFrame && frame) || target.realm;
  const prepared = inFrame ?? ((await realm.call("prepareTyping", target.handle, request)) as PreparedField);
  await realm.pointInTab(prepared.pointer);
  return { ...prepared, field: prepared.inner ? { ...prepared.inner, realm } : target };
}

async function fieldOf(target: Target): Promise<Target> {
  const realm = target.role === "iframe" ? await target.realm.child(target.handle) : target.realm;
  const inner = await realm?.call("fieldIn", realm === target.realm ? target.handle : undefined);
  return realm && inner ? { ...inner, realm } : target;
}

/** Puts the text into a field, in another way if it does not arrive whole. Nothing, where the field has gone. */
export async function fill(
  context: TabContext,
  field: Target,
  plan: FieldPlan,
  typing: Typing,
): Promise<TypedText | undefined> {
  const { text, append = false } = typing;
  const { realm, handle } = field;
  const read = (): Promise<TypedText | undefined> =>
    realm.call("readTyped", handle, text, append, true).catch(unlessExpected);
  if (plan.kind === "picker") return realm.call("setValue", handle, text).then(read);
  let typed: TypedText | undefined;
  for (const method of methodsFor(plan, text)) {
    if (!(await enter(context, field, plan, method, typing))) continue;
    typed = await read();
    // An editor may take a paste at once and draw it later. Typing on top of that would double its text.
    if (method === "paste" && isWrong(typed)) {
      await poll(context, PASTE_MS, async () => !isWrong(await read()));
      typed = await read();
    }
    // What was added to a field cannot be added again, and a field for tags has taken what it no longer holds.
    const isTaken = append
      ? typed?.outcome !== "unchanged"
      : plan.kind === "input" && /[,;]/.test(text) && text.endsWith(typed?.value ?? "\0");
    const isRefused = method === "keys" && plan.kind === "input" && typed?.outcome === "unchanged";
    if (!isWrong(typed) || isTaken || isRefused) break;
  }
  return typed;
}

function methodsFor({ kind, isCode }: FieldPlan, text: string): Method[] {
  const first = BY_KEYS.test(text) ? "keys" : "insert";
  if (kind === "input") return RETYPED.test(text) ? [first, "slowly"] : [first];
  if (text === "") return ["keys"];
  return isCode || text.includes("\n") ? ["paste", "insert"] : [first, "paste"];
}

/** False where the page took no paste, and so is as it was. */
async function enter(
  context: TabContext,
  field: Target,
  plan: FieldPlan,
  method: Method,
  { text, append = false }: Typing,
): Promise<boolean> {
  const { input } = context.tab;
  const { realm, handle } = field;
  // Only the first stroke is guarded: a field may pass the focus on, as those of a one-time code do.
  let guarded: Target | undefined = field;
  const strike = async (stroke: (target?: Target) => Promise<Verdict>): Promise<Verdict> => {
    const verdict = await stroke(guarded);
    if (verdict.outcome === "blocked") acceptVerdict(verdict, field, context);
    guarded = undefined;
    return verdict;
  };
  const pressKey = (chord: string): Promise<Verdict> =>
    strike((target) => input.press(realm, parseChord(chord), target));

  const characters = [...text];
  const atOnce =
    method !== "insert" ? 0 : plan.isCode || /\p{Cc}/u.test(text) ? characters.length : characters.length - 1;
  const selected = realm.call("selectContent", handle, append);
  // An insert waits for the selection by itself, which saves a trip to the page.
  if (atOnce === 0 || plan.kind === "hidden") await selected;
  if (plan.kind === "hidden") {
    const [all, end] = plan.isMac ? ["Meta+a", "Meta+ArrowDown"] : ["Control+a", "Control+End"];
    await pressKey(append ? end : all);
  }
  if (method === "paste") return realm.call("paste", handle, text);
  if (!append && (text === "" || method === "slowly")) await pressKey("Backspace");
  if (atOnce > 0) {
    const head = characters.slice(0, atOnce).join("");
    const { isCaretAstray } = await strike((target) => input.insert(realm, head, target, selected));
    // A mask that has rewritten the text leaves the caret anywhere, and the last character would land there.
    if (isCaretAstray && plan.kind === "input" && RETYPED.test(text) && !append)
      return enter(context, field, plan, "keys", { text });
  }
  for (const character of characters.slice(atOnce)) {
    if (method === "slowly") await realm.call("nextFrame");
    await strike((target) => input.press(realm, [keyFor(character)], target));
  }
  return true;
}

export async function press(context: TabContext, query: TargetQuery, key: string): Promise<StepResult> {
  const chord = parseChord(key);
  const { input } = context.tab;
  const names = chord.map(({ name }) => name);
  const options = { expects: KEY_EVENTS[names.join("+")] };
  const stepFor = async (target: Target | undefined): Promise<Step> => {
    // A single character may be part of a password, also in a frame that has the focus.
    const isSecret =
      key.length === 1 &&
      target &&
      (target.role === "iframe" || (await target.realm.call("isSecret", target.handle)));
    return { kind: "press", target: target && stepTarget(target), key: isSecret ? undefined : key };
  };
  const caveat = ({ isPartial }: Verdict): string =>
    isPartial
      ? "; the page got the key's events, but a script cannot do what the browser does for this key"
      : "";
  if (namesTarget(query)) {
    return actOn(
      context,
      query,
      `Pressed ${key} on`,
      async (target, { attempt, begin, note }) => {
        await aim(target, attempt, true, { inside: true });
        await target.realm.call("focus", target.handle);
        await begin(await stepFor(target));
        const verdict = await input.press(target.realm, chord, target);
        note(acceptVerdict(verdict, target, context) + caveat(verdict));
      },
      options,
    );
  }
  const focused = async (): Promise<Target | undefined> => {
    const realm = await context.tab.top();
    const described = await realm.call("focused");
    return described && { ...described, realm };
  };
  let summary = `Pressed ${key}`;
  const effects = await takeStep(
    context,
    async (begin) => {
      const target = await focused();
      await begin(await stepFor(target), target);
      summary += caveat(await input.press(await realmWithFocus(await context.tab.top()), chord));
    },
    options,
  );
  const now = names.at(-1) === "Tab" ? await focused().catch(() => undefined) : undefined;
  return {
    summary: `${summary}${now ? `; the focus is on ${context.workspace.refs.label(now)}` : ""}`,
    effects,
  };
}

async function realmWithFocus(realm: Realm): Promise<Realm> {
  const focused = await realm.call("focused");
  const inner = focused?.role === "iframe" ? await realm.child(focused.handle) : undefined;
  return inner ? realmWithFocus(inner) : realm;
}

export async function selectText(
  context: TabContext,
  query: TargetQuery,
  text: string | undefined,
): Promise<StepResult> {
  const what = text === undefined ? "all the text of" : `${quote(text)} in`;
  const named = namesTarget(query) ? query : { ...query, selector: "body" };
  const result = await actOn(context, named, `Selected ${what}`, async (target, { begin }) => {
    const field = target.role === "iframe" || namesTarget(query) ? await editorOf(target) : target;
    const { realm, handle } = field;
    await begin({ kind: "select_text", target: namesTarget(query) ? stepTarget(target) : undefined, text });
    const [from, to] = (await realm.call("selectText", handle, text)) ?? [];
    if (!from || !to) return;
    const source = { ...field, local: { ...from, inside: true }, point: await realm.pointInTab(from) };
    async function* route(end: typeof source.point): AsyncGenerator<typeof end> {
      yield* [end, end];
    }
    acceptVerdict(
      await context.tab.input.drag(source, async () => {}, route(await realm.pointInTab(to))),
      field,
      context,
    );
  });
  return namesTarget(query) ? result : { ...result, ref: undefined, summary: `Selected ${what} the page` };
}

/** The text of a form is its labels, and not that of its only field. */
async function editorOf(target: Target): Promise<Target> {
  const field = await fieldOf(target);
  return target.role === "iframe" || (/^div/.test(target.role) && field.value) ? field : target;
}
