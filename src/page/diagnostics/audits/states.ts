import { isTabbable } from "../accessibility.ts";
import { colourSchemes, contrastOf } from "../contrast.ts";
import { everyElement, ownText } from "../elements.ts";
import { isMeantToShow } from "../intent.ts";
import { appliesAt, appliesNow, declaredValue, fits, pageStyles, type StyleRule } from "../style-rules.ts";
import { type Finding, finding, onPage, type Place } from "./report.ts";

/** States that the page is not in. They are read from its rules: focusing or hovering would run the app's code. */

const FOCUS = /(?<!\\):focus(?:-visible|-within)?(?![\w-])/g;
const HOVER = /(?<!\\):hover(?![\w-])/g;
const SHOWS_FOCUS = /^(?:box-shadow|border|background|text-decoration|color|filter|transform|opacity)/;
const OTHER_WIDTHS = [375, 768, 1440];
/** Elements tried in each state. Lookalikes count once, so this covers a design system. */
const MAX_TRIED = 200;

/** The selector as it would match with the state on: `:is(*)` stands where the pseudo-class stood. */
function inState(selector: string, state: RegExp): string {
  return selector.replace(state, ":is(*)");
}

function removesOutline({ outlineStyle, outlineWidth }: CSSStyleDeclaration): boolean {
  return outlineStyle === "none" || outlineWidth === "0px";
}

export function missingFocusIndicators(root: Element): Finding {
  const { rules, unreadable } = pageStyles();
  const removers = rules.filter((rule) => removesOutline(rule.style) && appliesNow(rule));
  const showers = rules.filter(({ selector, style }) => {
    const draws = (property: string): boolean =>
      (SHOWS_FOCUS.test(property) && style.getPropertyValue(property) !== "none") ||
      (property === "outline-style" && !removesOutline(style));
    return selector.search(FOCUS) >= 0 && [...style].some(draws);
  });
  const any = (among: StyleRule[], element: Element | null): boolean =>
    element !== null &&
    among.some((rule) =>
      fits(element, rule, inState(rule.selector, FOCUS).replace(/::?(?:before|after)/g, "")),
    );
  const within = showers.filter(({ selector }) => /:focus-within|:has\(/.test(selector));
  const lacksOne = (element: Element): boolean =>
    (removesOutline((element as HTMLElement).style) || any(removers, element)) &&
    !any(showers, element) &&
    !any(within, element.parentElement) &&
    isMeantToShow(element);
  // A sheet that cannot be read may be the one that draws it.
  const found = everyElement(root).filter((element) => isTabbable(element) && lacksOne(element));
  return finding(
    unreadable.length > 0 ? "info" : "warning",
    "no-focus-indicator",
    "Its outline is removed. Draw one for :focus-visible.",
    found,
  );
}

export function colourSchemeFindings(): Finding[] {
  const schemes = colourSchemes();
  const hasDarkRules = pageStyles().rules.some(({ media }) =>
    media.some((query) => /prefers-color-scheme:\s*dark/.test(query)),
  );
  const fixes = (property: string): boolean =>
    [document.documentElement, document.body].some((element) =>
      /^(?:rgb|#|[a-z]+$)/.test(
        declaredValue(element, property)?.replace(/^(?:inherit|initial|canvas\w*|transparent)$/, "") ?? "",
      ),
    );
  const isHalfFixed =
    /light/.test(schemes) &&
    /dark/.test(schemes) &&
    !hasDarkRules &&
    fixes("color") !== fixes("background-color");
  return [
    finding(
      "warning",
      "half-fixed-colours",
      "Only one of text and background follows the colour scheme. Set both, or neither.",
      onPage(isHalfFixed),
    ),
    finding(
      "info",
      "undeclared-dark-scheme",
      "Add color-scheme: light dark, so that fields and scrollbars turn dark too.",
      onPage(hasDarkRules && !/dark/.test(schemes)),
    ),
  ];
}

export function contrastInOtherStates(root: Element, level: string): Finding[] {
  const coloured = pageStyles().rules.filter(
    ({ style }) => style.color || style.backgroundColor || style.background,
  );
  const lookalikes = Map.groupBy(
    everyElement(root).filter((element) => ownText(element) && !element.matches(":disabled")),
    ({ localName, className, parentElement }) => [localName, className, parentElement?.className].join(),
  );
  const texts = [...lookalikes.values()].flatMap((all) => all.find(isMeantToShow) ?? []);
  const failing = (rules: StyleRule[], state: RegExp | undefined, label: string): Place[] =>
    texts
      .map((element) => ({
        element,
        own: rules.filter((rule) =>
          fits(element, rule, state ? inState(rule.selector, state) : rule.selector),
        ),
      }))
      .filter(({ own }) => own.length > 0)
      .slice(0, MAX_TRIED)
      .flatMap(({ element, own }) =>
        lowContrast(element, own, level).map((ratio) => ({ element, detail: `${ratio}:1 ${label}` })),
      );
  const ofState = (state: RegExp): StyleRule[] =>
    // Whether the device can hover is beside the point here.
    coloured.filter(
      (rule) =>
        rule.selector.search(state) >= 0 &&
        appliesNow({ ...rule, media: rule.media.filter((query) => !/hover/.test(query)) }),
    );
  const atWidths = OTHER_WIDTHS.flatMap((width) =>
    failing(
      coloured.filter((rule) => appliesAt(rule, width) && !appliesNow(rule)),
      undefined,
      `at ${width}px`,
    ),
  );
  return [
    finding("warning", "state-contrast", "Keep the text readable in this state.", [
      ...failing(ofState(HOVER), HOVER, "on hover"),
      ...failing(ofState(FOCUS), FOCUS, "on focus"),
    ]),
    finding("warning", "width-contrast", "Keep the text readable at this width.", atWidths),
  ];
}

/** An animation applies the rules' colours, variables and all, without touching the DOM. */
function lowContrast(element: Element, rules: StyleRule[], level: string): number[] {
  const colours: Keyframe = {};
  for (const { style } of rules) {
    if (style.color) colours.color = style.color;
    if (style.backgroundColor) colours.backgroundColor = style.backgroundColor;
    else if (style.background) colours.background = style.background;
  }
  const trial = element.animate([colours, colours], 1e6);
  const { ratio, uncertain } = contrastOf(element);
  trial.cancel();
  const { fontSize, fontWeight } = getComputedStyle(element);
  const isLarge = Number.parseFloat(fontSize) >= (Number(fontWeight) >= 700 ? 18.66 : 24);
  const [usual, large] = level === "aaa" ? [7, 4.5] : [4.5, 3];
  return !uncertain && ratio < (isLarge ? large : usual) ? [ratio] : [];
}
