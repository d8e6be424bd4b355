/** Each action of the `browser` tool, with the parameters that it takes. */

const ANY = ["tab", "timeout", "raw"] as const;
const TARGET = ["ref", "selector", "role", "name", "row", ...ANY] as const;
const GO = ["wait_until", ...ANY] as const;

export const BROWSER_ACTIONS = {
  navigate: {
    summary: "Open a URL, or a path of the project's proxy; starts the browser if need be",
    example: "agnt browser navigate http://localhost:5173/cart",
    optional: ["url", "proxy_id", ...GO],
    positional: ["url"],
  },
  snapshot: {
    summary: "The page as text, with a ref for each element",
    example: "agnt browser snapshot --interactive",
    optional: ["interactive", "find", "max_nodes", ...TARGET],
    positional: ["ref"],
  },
  click: {
    summary: "Click an element, and tell what that caused",
    example: "agnt browser click e7",
    optional: ["double", "right", "expect_text", ...TARGET],
    positional: ["ref"],
  },
  type: {
    summary: "Replace the value of a field",
    example: 'agnt browser type e3 "hello" --submit',
    required: ["text"],
    optional: ["submit", ...TARGET],
    positional: ["ref", "text"],
  },
  press: {
    summary: "Press a key or a chord, in an element or wherever the focus is",
    example: "agnt browser press Control+a",
    required: ["key"],
    optional: TARGET,
    positional: ["key"],
  },
  hover: {
    summary: "Move the pointer over an element",
    example: "agnt browser hover e4",
    optional: TARGET,
    positional: ["ref"],
  },
  select: {
    summary: "Choose an option of a native or custom select",
    example: "agnt browser select e5 Norway",
    required: ["value"],
    optional: TARGET,
    positional: ["ref", "value"],
  },
  check: {
    summary: "Turn a checkbox, radio button or switch on",
    example: "agnt browser check e6",
    optional: TARGET,
    positional: ["ref"],
  },
  uncheck: {
    summary: "Turn a checkbox or switch off",
    example: "agnt browser uncheck e6",
    optional: TARGET,
    positional: ["ref"],
  },
  upload: {
    summary: "Give files to a file input, or to the button that opens one",
    example: "agnt browser upload e8 photo.png",
    required: ["files"],
    optional: TARGET,
    positional: ["ref", "files"],
  },
  drag: {
    summary: "Drag one element onto another",
    example: "agnt browser drag e3 e9",
    required: ["to_ref"],
    optional: TARGET,
    positional: ["ref", "to_ref"],
  },
  scroll: {
    summary: "Scroll the page or an element's pane; without a direction, bring the element into view",
    example: "agnt browser scroll down --amount 600",
    optional: ["direction", "amount", ...TARGET],
    positional: ["direction"],
  },
  wait: {
    summary: "Wait for a text, a selector or a URL; with none, for the page to load",
    example: 'agnt browser wait --text "Saved" --timeout 5s',
    optional: ["text", "selector", "url", ...ANY],
  },
  eval: {
    summary: "Run JavaScript in the page, and give its last expression's value",
    example: 'agnt browser eval "document.title"',
    required: ["code"],
    optional: ANY,
    positional: ["code"],
  },
  text: {
    summary: "The visible text of the page or of an element",
    example: "agnt browser text",
    optional: ["max_text_chars", ...TARGET],
    positional: ["ref"],
  },
  screenshot: {
    summary: "Capture the viewport, the whole page, an element or a clip",
    example: "agnt browser screenshot --clip 0 0 400 300 --json",
    optional: ["full_page", "clip", "annotate", ...TARGET],
    positional: ["ref"],
  },
  resize: {
    summary: "Size the viewport, or emulate a device",
    example: "agnt browser resize 390 844 --dpr 3",
    optional: ["width", "height", "dpr", "device", "tab", "raw"],
    positional: ["width", "height"],
  },
  back: { summary: "Go back in the tab's history", example: "agnt browser back", optional: GO },
  forward: { summary: "Go forward in the tab's history", example: "agnt browser forward", optional: GO },
  reload: { summary: "Load the page again", example: "agnt browser reload", optional: GO },
  tabs: { summary: "List the browser's tabs", example: "agnt browser tabs", optional: ["raw"] },
  new_tab: {
    summary: "Open a tab and make it the current one",
    example: "agnt browser new-tab http://localhost:5173/admin",
    optional: ["url", "proxy_id", "wait_until", "timeout", "raw"],
    positional: ["url"],
  },
  tab_switch: {
    summary: "Make a tab the current one",
    example: "agnt browser tab-switch t2",
    required: ["tab"],
    optional: ["raw"],
    positional: ["tab"],
  },
  tab_close: {
    summary: "Close a tab, by default the current one",
    example: "agnt browser tab-close t2",
    optional: ["tab", "raw"],
    positional: ["tab"],
  },
  dialog: {
    summary: "Answer an open alert, confirm, prompt or beforeunload dialog; it is dismissed unless accepted",
    example: "agnt browser dialog --accept",
    optional: ["accept", "text", ...ANY],
  },
  mouse_click: {
    summary: "Click at viewport coordinates, unverified",
    example: "agnt browser mouse-click 120 48",
    required: ["x", "y"],
    optional: ["double", "capture_id", ...ANY],
    positional: ["x", "y"],
  },
  observe_bundle: {
    summary: "Refs, boxes, text and a screenshot of one moment",
    example: "agnt browser observe-bundle --screenshot --boxes --json",
    optional: ["screenshot", "boxes", "max_nodes", "max_text_chars", "tab", "raw"],
  },
  observe_actions: {
    summary: "Rank the elements that an instruction may mean, without a model",
    example: 'agnt browser observe-actions "edit order 1042" --json',
    required: ["instruction"],
    optional: ["top_n", "include_disabled", "tab", "raw"],
    positional: ["instruction"],
  },
  start: {
    summary: "Start the browser",
    example: "agnt browser start --headed",
    optional: ["headed", "raw"],
  },
  stop: { summary: "Stop the browser", example: "agnt browser stop", optional: ["raw"] },
  status: {
    summary: "Say whether the browser runs, and list its tabs",
    example: "agnt browser status",
    optional: ["raw"],
  },
} as const;
