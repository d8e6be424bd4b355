import { closest } from "../engine/dom.ts";
import { everyElement, outermost, ownText, selectorMaker } from "./elements.ts";
import { isMeantToShow, scrollsOnPurpose } from "./intent.ts";
import { isTruncatedWithoutTooltip, overflowOf } from "./overflow.ts";
import { declaredValue } from "./style-rules.ts";

/** What holds at this width and with this text, and may not at another. */

const PHONE_WIDTH = 375;
const LONG_WORD = 30;
const MAX_LISTED = 50;

type Risk = [type: string, message: string];

function report(risks: [Element, Risk][]): object {
  const selector = selectorMaker();
  const issues = risks
    .slice(0, MAX_LISTED)
    .map(([element, [type, message]]) => ({ type, selector: selector(element), message }));
  const byType = Object.entries(Object.groupBy(risks, ([, [type]]) => type)).map(([type, all]) => [
    type,
    all?.length,
  ]);
  return { issues, summary: { total: risks.length, ...Object.fromEntries(byType) } };
}

function textRisk(element: Element): Risk | undefined {
  const text = ownText(element);
  if (!text) return undefined;
  const style = getComputedStyle(element);
  if (isTruncatedWithoutTooltip(element))
    return ["truncated", "The text is cut short, with no title to read the rest in."];
  const overflow = overflowOf(element);
  if (overflow)
    return [
      "overflowing",
      `The text is ${overflow.clipped ? "clipped" : "outside its box"} by ${Math.max(overflow.x, overflow.y)}px.`,
    ];
  const longest = Math.max(...(text.slice(0, 5000).match(/[\w.:=&%]+/g) ?? [""]).map((word) => word.length));
  if (
    longest >= LONG_WORD &&
    style.overflowWrap === "normal" &&
    style.wordBreak === "normal" &&
    !closest(element, scrollsOnPurpose)
  ) {
    return ["unbreakable", `A word of ${longest} characters cannot wrap. Set overflow-wrap: anywhere.`];
  }
  const hasFixedHeight =
    style.overflowY === "hidden" &&
    style.whiteSpace === "normal" &&
    pixels(declaredValue(element, "height")) > 0;
  return hasFixedHeight
    ? ["fixed-height", "A fixed height will clip longer or larger text. Use min-height."]
    : undefined;
}

export function checkTextFragility(): object {
  const risks = everyElement().map((element) => [element, textRisk(element)] as const);
  return report(
    risks.flatMap(([element, risk]): [Element, Risk][] =>
      risk && isMeantToShow(element) ? [[element, risk]] : [],
    ),
  );
}

function widthRisk(element: Element): Risk | undefined {
  const { width } = element.getBoundingClientRect();
  if (width <= PHONE_WIDTH) return undefined;
  const { minWidth, maxWidth, whiteSpace, overflowX } = getComputedStyle(element);
  const onPhone = (property: string): number => pixels(declaredValue(element, property, PHONE_WIDTH));
  if (pixels(minWidth) > PHONE_WIDTH && onPhone("min-width") > PHONE_WIDTH)
    return ["min-width", `min-width: ${minWidth} is wider than a phone.`];
  if (maxWidth.includes("%")) return undefined;
  const isFlexible = /flex/.test(getComputedStyle(element.parentElement ?? element).display);
  if (!isFlexible && onPhone("width") > PHONE_WIDTH)
    return ["fixed-width", `A fixed width of ${onPhone("width")}px is wider than a phone. Use max-width.`];
  if (element.matches("img,video,canvas,iframe") && !declaredValue(element, "width", PHONE_WIDTH)) {
    return ["unbounded-media", `It is ${Math.round(width)}px wide with no limit. Set max-width: 100%.`];
  }
  if (!/nowrap|^pre$/.test(whiteSpace) || overflowX !== "visible" || !ownText(element)) return undefined;
  const line = document.createRange();
  line.selectNodeContents(element);
  return line.getBoundingClientRect().width > PHONE_WIDTH
    ? ["no-wrap", "Its text cannot wrap, and is wider than a phone."]
    : undefined;
}

export function checkResponsiveRisk(): object {
  const risks = new Map(everyElement().map((element) => [element, widthRisk(element)]));
  const risky = [...risks.keys()].filter(
    (element) => risks.get(element) && isMeantToShow(element) && !closest(element, scrollsOnPurpose),
  );
  return report(outermost(risky).map((element) => [element, risks.get(element) as Risk]));
}

function pixels(length: string | undefined): number {
  return length?.endsWith("px") ? Number.parseFloat(length) : 0;
}
