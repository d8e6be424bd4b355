import type { AlertSettings } from "../process/record.ts";

export const CONFIG_FILE = ".agnt.kdl";
/** A file without a `version` is version 1. */
export const CONFIG_VERSION = 1;
export const TOAST_POSITIONS = ["top-left", "top-right", "bottom-left", "bottom-right"] as const;

export interface ScriptConfig {
  name: string;
  /** A shell line. With neither it nor `command`, the project's script of this name is run. */
  run?: string;
  command?: string;
  args: string[];
  /** Absolute. */
  cwd: string;
  env: Record<string, string>;
  autostart: boolean;
  autoRestart: boolean;
  urlMatchers: string[];
  dependsOn: string[];
}

/** It has either a `script`, whose URL it follows, or a `url`. */
export interface ProxyConfig {
  name: string;
  script?: string;
  url?: string;
  autostart: boolean;
  listenPort?: number;
  bind?: string;
  maxLogSize?: number;
}

export interface Config {
  path: string;
  scripts: ScriptConfig[];
  proxies: ProxyConfig[];
  toast: { duration: number; position: (typeof TOAST_POSITIONS)[number]; maxVisible: number };
  alerts: AlertSettings;
  ai: { systemPrompt?: string; appendSystemPrompt?: string; env: Record<string, string> };
  warnings: string[];
}
