import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import css from "./ask.css" with { type: "text" };
import { onEscape, useFocus } from "./focus.ts";
import { Icon, IconButton } from "./icons.tsx";
import { byUser } from "./isolation.ts";
import { addSlot } from "./root.ts";

const MAX_OPTIONS = 20;

let slot: HTMLElement | undefined;
let asked: Promise<unknown> = Promise.resolve();

/** Resolves with the option that the user chose, or without options with what the user wrote. */
export function ask(question: string, options: string[] = []): Promise<string> {
  if (typeof question !== "string" || !Array.isArray(options) || options.length > MAX_OPTIONS) {
    throw new Error(
      `ask takes a question and up to ${MAX_OPTIONS} options, as in ask("Which?", ["A", "B"]).`,
    );
  }
  const answer = asked.then(
    () =>
      new Promise<string>((resolve, reject) => {
        slot ??= addSlot(css);
        const settle = (chosen: string | undefined): void => {
          if (!byUser() || !slot) return;
          render(null, slot);
          if (chosen === undefined) reject(new Error("The user dismissed the question."));
          else resolve(chosen);
        };
        render(<Question question={question} options={options.map(String)} settle={settle} />, slot);
      }),
  );
  asked = answer.catch(() => {});
  return answer;
}

function Question(props: {
  question: string;
  options: string[];
  settle(answer?: string): void;
}): JSX.Element {
  const { question, options, settle } = props;
  const [text, setText] = useState("");
  // The card takes the focus and no option does, since the user may be in the middle of typing.
  const card = useFocus<HTMLDivElement>();
  const answer = (): unknown => text.trim() && settle(text.trim());
  return (
    <div
      class="card ask"
      role="dialog"
      aria-labelledby="question"
      tabIndex={-1}
      ref={card}
      onKeyDown={onEscape(settle)}
    >
      <div class="ask-head">
        <Icon name="agnt" />
        <span class="grow">Your agent asks</span>
        <IconButton icon="close" label="Dismiss the question" onClick={settle} />
      </div>
      <h2 id="question">{question}</h2>
      <div class="ask-options">
        {options.map((option) => (
          <button key={option} type="button" class="button" onClick={() => settle(option)}>
            {option}
          </button>
        ))}
        {options.length === 0 && (
          <>
            <input
              class="field grow"
              aria-label="Your answer"
              onInput={(event) => setText(event.currentTarget.value)}
              onKeyDown={(event) => event.key === "Enter" && !event.isComposing && answer()}
            />
            <IconButton icon="send" label="Answer" primary disabled={!text.trim()} onClick={answer} />
          </>
        )}
      </div>
    </div>
  );
}
