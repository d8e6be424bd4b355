import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Probe } from "../support/probe.ts";
import { AGNT, FIXTURES, Sandbox } from "../support/sandbox.ts";
import { Tmux } from "../support/tmux.ts";
import { eventually } from "../support/until.ts";

const [COLS, ROWS] = [100, 20];
const HOTKEY = "C-\\";
const sandbox = new Sandbox();
afterAll(() => sandbox.dispose());
sandbox.write({
  "notes.txt": Array.from(
    { length: 200 },
    (_, n) => `line ${n + 1} 漢字 é 🙂 ${"x".repeat(n % 7 ? 9 : 120)}\n`,
  ).join(""),
});

/** Each cell with its own style: tmux prints only changes, and carries them from row to row. */
function cellsOf(lines: string[]) {
  const style = new Map<string, string>();
  return lines.map((line) => {
    let row = "";
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it reads
    for (const [, codes, text] of line.matchAll(/\x1b\[([\d;:]*)m|([^\x1b]+)/g)) {
      if (text)
        row += [...text]
          .map((char) => (style.size ? `${char}{${[...style.values()].sort()}}` : char))
          .join("");
      for (const code of codes?.match(/[34]8;(?:5;\d+|2;\d+;\d+;\d+)|[\d:]+/g) ?? []) {
        const kind = /^(?:3\d|9\d)\b/.test(code) ? "fg" : /^(?:4\d|10\d)\b/.test(code) ? "bg" : code;
        if (code === "0") style.clear();
        else if (code === "39" || code === "49") style.delete(kind);
        else style.set(kind, code);
      }
    }
    return row.trimEnd();
  });
}

/** The size of the terminal that the program sees: the wrapper's own, where there is one. */
function innermostSize(terminal: Tmux) {
  const pid = terminal.format("#{pane_pid}");
  const ttys =
    Bun.spawnSync(["ps", "-o", "tty=", "-p", pid, "--ppid", pid])
      .stdout.toString()
      .match(/pts\/\d+/g) ?? [];
  const outer = terminal.format("#{pane_tty}");
  const tty = ttys.map((name) => `/dev/${name}`).find((path) => path !== outer) ?? outer;
  return Bun.spawnSync(["stty", "-F", tty, "size"]).stdout.toString().trim();
}

describe.each(["bun-pty", "builtin"])(
  "on %s, a wrapped program looks as it does on a screen one row shorter",
  (AGNT_PTY) => {
    function sideBySide(plainCommand: string[], wrappedCommand = plainCommand) {
      const env = { AGNT_PTY, PS1: "$ ", LESS: "" };
      // What a shell printed before must stay where it is.
      const after = (command: string[]) => [
        "sh",
        "-c",
        'echo earlier; echo output; exec "$@"',
        "-",
        ...command,
      ];
      const plain = new Tmux(sandbox, after(plainCommand), { cols: COLS, rows: ROWS, env });
      const wrapped = new Tmux(sandbox, after([AGNT, "run", "--no-autostart", ...wrappedCommand]), {
        cols: COLS,
        rows: ROWS + 1,
        env,
      });
      const look = (terminal: Tmux) => ({
        rows: cellsOf(terminal.lines({ styles: true, history: true })),
        state: terminal.format(
          "#{cursor_x},#{cursor_y} #{cursor_flag} #{alternate_on} #{mouse_any_flag} #{keypad_cursor_flag}",
        ),
      });
      return {
        plain,
        wrapped,
        both(act: (terminal: Tmux) => void) {
          for (const terminal of [plain, wrapped]) act(terminal);
        },
        async resize(cols: number, rows: number) {
          plain.resize(cols, rows);
          wrapped.resize(cols, rows + 1);
          // tmux tells a program of a new size up to a quarter of a second late.
          await eventually(() =>
            expect([plain, wrapped].map(innermostSize)).toEqual([`${rows} ${cols}`, `${rows} ${cols}`]),
          );
        },
        async agreeOn(text: string | RegExp) {
          await plain.shows(text);
          await eventually(() => {
            const { rows, state } = look(wrapped);
            expect({ rows: rows.slice(0, -1), state }).toEqual(look(plain));
            expect(wrapped.bar()).toMatch(/^ ● agnt .* menu$/);
          }, 15_000);
        },
        async inMenu(meanwhile: () => unknown) {
          wrapped.press(HOTKEY);
          await wrapped.shows("Run a script");
          await meanwhile();
          expect(wrapped.text()).toContain("Run a script");
          wrapped.press(HOTKEY);
        },
        async [Symbol.asyncDispose]() {
          await Promise.all([plain[Symbol.asyncDispose](), wrapped[Symbol.asyncDispose]()]);
        },
      };
    }

    function probes() {
      const pair = [new Probe(sandbox), new Probe(sandbox)] as const;
      const terminals = sideBySide(pair[0].command, pair[1].command);
      const print = (output: string | Uint8Array) => Promise.all(pair.map((probe) => probe.print(output)));
      let questions = 0;
      /** Prints, and waits until the wrapper has read it all: only then does it answer the question at the end. */
      const printBehindMenu = (output: string | Uint8Array) =>
        terminals.inMenu(async () => {
          await print(output);
          await pair[1].print("\x1b[5n");
          questions++;
          await eventually(() => expect(pair[1].received.split("\x1b[0n").length - 1).toBe(questions));
        });
      return { ...terminals, print, printBehindMenu };
    }

    test("vim", async () => {
      await using pair = sideBySide(["vim", "--clean", "-n", "-i", "NONE", "notes.txt"]);
      await pair.agreeOn("line 1 ");
      pair.both((terminal) => terminal.type(":set number\r:split\r60Gdd\x05\x05\x05\x19"));
      await pair.agreeOn("line 61");
      await pair.inMenu(() => {});
      await pair.agreeOn("line 61");
      await pair.resize(70, 26);
      await pair.agreeOn("line 61");
      pair.both((terminal) => terminal.type(":only!\rGoend"));
      await pair.agreeOn("200 end");
    });

    test("less", async () => {
      await using pair = sideBySide(["less", "notes.txt"]);
      await pair.agreeOn("line 1 ");
      pair.both((terminal) => terminal.type("  kkk/line 9\r"));
      await pair.agreeOn("line 91");
      await pair.resize(80, 12);
      await pair.agreeOn("line 91");
      await pair.inMenu(() => {});
      await pair.agreeOn("line 91");
    });

    test("a shell, with its scrollback", async () => {
      await using pair = sideBySide(["bash", "--norc", "--noprofile"]);
      await pair.agreeOn("$");
      pair.both((terminal) => terminal.type("head -40 notes.txt\r"));
      await pair.agreeOn("line 40");
      await pair.resize(COLS, 12);
      await pair.agreeOn("line 40");
      await pair.resize(COLS, 30);
      await pair.agreeOn("line 40");
      pair.both((terminal) => terminal.type("printf '\\033[H\\033[2J'; echo cleared$((1+1))\r"));
      await pair.agreeOn("cleared2");
      await pair.resize(80, 30);
      await pair.agreeOn("cleared2");
      pair.both((terminal) => terminal.type("tail -35 notes.txt\r"));
      await pair.agreeOn("line 200");
    });

    test("output that tries to reach the last row", async () => {
      await using pair = probes();
      const attempts = [
        "\x1b[999;999Hc\x1b[999;1Hcorner\r\nscrolled",
        "\x1b[r\x1b[99Bdown\x1b[99dabsolute\x1b[99Enext",
        "\x1b[3;99r\x1b[99;1H\n\nregion",
        "\x1b[2;8r\x1b[15;1Hbelow\n\n\n\n\n\n\n\n\x1b[9B\x1bDfloor\x1b[r",
        "\x1b[4;4H\x1b[31m\x1b7\x1b[0m\x1b[9;1H\x1b[Jerased\x1b8saved\x1b[0m",
        "\x1b[?1049h\x1b[99;1Halternate\n\x1b[?1049lback",
        "\x1bc\x1b[99;1H\n\nreset",
      ];
      for (const [number, attempt] of attempts.entries()) {
        await pair.print(`${attempt}[${number}]`);
        await pair.agreeOn(`[${number}]`);
      }
    });

    test("output that arrived while the menu was open", async () => {
      await using pair = probes();
      await pair.print("\x1b[1;32mbefore\x1b[0m\r\nhalf a line");
      await pair.agreeOn("half a line");
      await pair.printBehindMenu(" \x1b[38;2;1;2;3mand the rest\x1b[44m");
      await pair.agreeOn("and the rest");
      await pair.printBehindMenu(
        `blue\x1b[0m\r\n${readFileSync(join(sandbox.project, "notes.txt"), "utf8").replaceAll("\n", "\r\n")}`,
      );
      await pair.agreeOn("line 200");
      await pair.printBehindMenu("\x1b[?1049h\x1b[?1003h\x1b[?1h\x1b[?25l\x1b[5;5Hfull screen");
      await pair.agreeOn("full screen");
      await pair.printBehindMenu("\x1b[?1049l\x1b[?1003l\x1b[?25hback again");
      await pair.agreeOn("back again");
    });

    test("a recorded Gemini CLI session", async () => {
      const recording = readFileSync(join(FIXTURES, "terminal/gemini.ansi"));
      const half = recording.indexOf("Noted.");
      await using pair = probes();
      await pair.print(recording.subarray(0, half));
      await pair.agreeOn("Make the header sticky");
      await pair.printBehindMenu(recording.subarray(half));
      await pair.agreeOn("Allow execution");
    });
  },
);
