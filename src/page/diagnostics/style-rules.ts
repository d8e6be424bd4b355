import { shadowOf } from "../engine/dom.ts";
import { everyElement } from "./elements.ts";

/** A style rule, with nesting resolved and the media queries around it. */
export interface StyleRule {
  selector: string;
  style: CSSStyleDeclaration;
  media: string[];
  root: Document | ShadowRoot;
}

export interface PageStyles {
  rules: StyleRule[];
  sheets: number;
  /** Sheets from other origins, whose rules a script may not read. */
  unreadable: string[];
}

let current: (PageStyles & { byProperty: Map<string, StyleRule[]> }) | undefined;

/** Every rule of the page and its open shadow roots. It is read once for each call into the page. */
export function pageStyles(): PageStyles {
  return readStyles();
}

function readStyles(): NonNullable<typeof current> {
  if (current) return current;
  const styles = { rules: [] as StyleRule[], sheets: 0, unreadable: [] as string[], byProperty: new Map() };
  const visitSheet = (sheet: CSSStyleSheet, root: StyleRule["root"], outer: string[]): void => {
    if (sheet.disabled) return;
    styles.sheets++;
    try {
      visit(sheet.cssRules, root, sheet.media.mediaText ? [...outer, sheet.media.mediaText] : outer, "");
    } catch {
      styles.unreadable.push(sheet.href ?? "");
    }
  };
  const visit = (rules: CSSRuleList, root: StyleRule["root"], media: string[], parent: string): void => {
    for (const rule of rules) {
      if (rule instanceof CSSImportRule && rule.styleSheet) visitSheet(rule.styleSheet, root, media);
      if (
        rule instanceof CSSKeyframesRule ||
        (rule instanceof CSSSupportsRule && !CSS.supports(rule.conditionText))
      )
        continue;
      const own = rule instanceof CSSStyleRule ? rule.selectorText : "";
      const selector = own ? (parent ? own.replaceAll("&", `:is(${parent})`) : own) : parent;
      const { style, cssRules } = rule as Partial<CSSStyleRule>;
      if (selector && style?.length) styles.rules.push({ selector, style, media, root });
      if (cssRules)
        visit(
          cssRules,
          root,
          rule instanceof CSSMediaRule ? [...media, rule.conditionText] : media,
          selector,
        );
    }
  };
  for (const root of [document, ...everyElement().flatMap((element) => shadowOf(element) ?? [])]) {
    for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) visitSheet(sheet, root, []);
  }
  queueMicrotask(() => {
    current = undefined;
  });
  current = styles;
  return styles;
}

export function appliesNow({ media }: StyleRule): boolean {
  return media.every((query) => matchMedia(query).matches);
}

/** Whether the rule's media queries would hold at another width, all else being as it is. */
export function appliesAt({ media }: StyleRule, width: number): boolean {
  // A query about the width `w` holds at `width` exactly when one about `w + shift` holds now.
  const shift = innerWidth - width;
  const shifted = (query: string): string =>
    query.replace(/\([^()]*width[^()]*\)/g, (test) =>
      test.replace(
        /([\d.]+)(px|r?em)/g,
        (_, amount, unit) => `${Math.max(0, amount * (unit === "px" ? 1 : 16) + shift)}px`,
      ),
    );
  return media.every((query) => matchMedia(shifted(query)).matches);
}

export function fits(element: Element, { root }: StyleRule, selector: string): boolean {
  try {
    return element.getRootNode() === root && element.matches(selector);
  } catch {
    return false;
  }
}

/** The value as it was written, which a computed style no longer tells. The last rule that matches is taken. */
export function declaredValue(
  element: Element,
  property: string,
  width: number = innerWidth,
): string | undefined {
  const inline = (element as Partial<HTMLElement>).style?.getPropertyValue(property);
  if (inline) return inline;
  const { rules, byProperty } = readStyles();
  const key = `${property} ${width}`;
  const setting =
    byProperty.get(key) ??
    rules.filter((rule) => rule.style.getPropertyValue(property) && appliesAt(rule, width));
  byProperty.set(key, setting);
  return setting.findLast((rule) => fits(element, rule, rule.selector))?.style.getPropertyValue(property);
}
