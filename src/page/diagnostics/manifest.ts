import type { LazyFunctions } from "../lazy-functions.ts";

const NAMES = `getElementInfo getPosition getComputed getBox getLayout getContainer getStacking getTransform getOverflow
inspect walkChildren walkParents findAncestor waitForElement isVisible isInViewport checkOverlap measureBetween
highlight removeHighlight clearAllOverlays findOverflows findStackingContexts findOffscreen diagnoseLayout
checkTextFragility checkResponsiveRisk captureDOM captureStyles captureNetwork captureState getA11yInfo getContrast
getTabOrder getScreenReaderText auditAccessibility auditDOMComplexity auditCSS auditSecurity auditPerformance auditSEO
auditImages auditForms auditPageQuality`;

export const DIAGNOSTIC_FUNCTIONS: LazyFunctions = { chunk: "diagnostics", names: NAMES.split(/\s/) };
