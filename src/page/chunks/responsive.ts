export { check } from "../responsive/check.ts";
export { checkInFrame } from "../responsive/frame.ts";
