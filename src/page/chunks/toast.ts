import { loadKit } from "../ui/kit.ts";
import type { ToastOptions } from "../ui/toasts.tsx";

const { showToast, dismissToasts } = await loadKit();

const ofType = (type: ToastOptions["type"]) => (message: string, title?: string) =>
  showToast({ type, message, title });

export const show = showToast;
export const success = ofType("success");
export const error = ofType("error");
export const warning = ofType("warning");
export const info = ofType("info");

export function dismiss(id: number): void {
  dismissToasts((other) => other === id);
}

export function dismissAll(): void {
  dismissToasts(() => true);
}
