import type { CDPSession, Protocol } from "puppeteer-core";

import type { Box, Size, Verdict } from "../../protocol/page-engine.ts";
import { Turns } from "../conditions.ts";
import type { Realm } from "../realm.ts";
import type { Aimed, ClickKind, Deed, Settle, Surface, Target } from "../surface.ts";
import { CdpRealm, ENGINE_SCRIPT, ENGINE_WORLD, type FrameHost, rethrow } from "./cdp-realm.ts";
import { evaluate } from "./evaluate.ts";
import { RealInput } from "./input.ts";
import type { Recorder } from "./recorder.ts";
import { watchEffects } from "./settle.ts";
import { TabState } from "./tab-state.ts";
import { type PageRequest, Traffic } from "./traffic.ts";

export interface Screen extends Size {
  dpr: number;
  /** A phone's or tablet's, which honours the page's viewport meta tag and has touch. */
  device?: { userAgent: string };
}

export const DEFAULT_SCREEN: Screen = { width: 1280, height: 720, dpr: 1 };
const SCREENSHOT_MS = 20_000;

/** A tab of the managed browser. */
export class ManagedTab implements Surface, FrameHost {
  readonly synthetic = false;
  readonly key: string = crypto.randomUUID();
  readonly turns = new Turns();
  readonly state: TabState;
  readonly input: RealInput;
  readonly traffic: Traffic;
  recorder?: Recorder;
  screen?: Screen;
  readonly #realms = new Map<string, Promise<CdpRealm>>();
  /** Frames that run in a process of their own. */
  readonly #frameSessions = new Map<string, CDPSession>();
  #prepared?: Promise<unknown>;

  constructor(
    readonly id: string,
    readonly session: CDPSession,
    readonly targetId: string,
  ) {
    this.state = new TabState(id, session, targetId);
    this.input = new RealInput(this);
    this.traffic = new Traffic(
      (request) => this.#answered(request),
      (request) => {
        this.recorder?.ended(request);
        this.state.changed();
      },
    );
  }

  get url(): string {
    return this.state.url;
  }

  /** Makes it agnt's. Every command is sent at once, since a new tab answers none before it is resumed. */
  prepare(screen: Screen | undefined): Promise<unknown> {
    this.#prepared ??= Promise.allSettled([
      this.#instrument(this.session),
      this.session.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      screen && this.resize(screen),
      this.session.send("Runtime.runIfWaitingForDebugger"),
    ]);
    return this.#prepared;
  }

  async resize(screen: Screen): Promise<void> {
    const { width, height, dpr, device } = screen;
    const switchesKind = device !== this.screen?.device;
    this.screen = screen;
    const metrics = { width, height, deviceScaleFactor: dpr, mobile: device !== undefined };
    await this.ask(
      Promise.all([
        this.session.send("Emulation.setDeviceMetricsOverride", metrics),
        switchesKind &&
          this.session.send("Emulation.setTouchEmulationEnabled", { enabled: device !== undefined }),
        switchesKind &&
          this.session.send("Emulation.setUserAgentOverride", { userAgent: device?.userAgent ?? "" }),
      ]),
    );
  }

  ask<Result>(reply: Promise<Result>): Promise<Result> {
    return this.state.answer(reply);
  }

  async top(): Promise<CdpRealm> {
    this.state.check();
    return this.realmOf(this.targetId);
  }

  async knownTop(): Promise<Realm | undefined> {
    return this.#realms.get(this.targetId)?.catch(() => undefined);
  }

  realmOf(frameId: string, owner?: { realm: CdpRealm; frame: number }): Promise<CdpRealm> {
    const known = this.#realms.get(frameId);
    if (known) return known;
    const session = this.#frameSessions.get(frameId) ?? owner?.realm.session ?? this.session;
    const realm = CdpRealm.open(this, session, frameId, owner);
    this.#realms.set(frameId, realm);
    realm.catch(() => this.#realms.get(frameId) === realm && this.#realms.delete(frameId));
    return realm;
  }

  async begin(deed: Deed): Promise<Settle> {
    this.recorder?.acting(deed);
    return watchEffects(this);
  }

  click(target: Aimed, kind: ClickKind, ready: () => Promise<void>): Promise<Verdict> {
    return this.input.click(target, kind, ready);
  }

  type(target: Target, text: string, submit: boolean): Promise<Verdict> {
    return this.input.type(target, text, submit);
  }

  evaluate(code: string, timeoutMs: number): Promise<unknown> {
    return evaluate(this, code, timeoutMs);
  }

  async photograph(clip: Box, scale: number): Promise<Uint8Array> {
    const top: Realm = await this.top();
    const { scroll, viewport, dpr } = await top.call("state");
    const beyond =
      clip.x < 0 ||
      clip.y < 0 ||
      clip.x + clip.width > viewport.width ||
      clip.y + clip.height > viewport.height;
    const isPlain =
      !beyond && scale === dpr && clip.width === viewport.width && clip.height === viewport.height;
    const shot = this.session.send("Page.captureScreenshot", {
      // The clip counts from the corner of the document, not of the viewport.
      clip:
        isPlain && !this.screen?.device
          ? undefined
          : { ...clip, x: clip.x + scroll.x, y: clip.y + scroll.y, scale: scale / dpr },
      captureBeyondViewport: beyond,
      optimizeForSpeed: true,
    });
    return Buffer.from((await this.state.answer(shot.catch(rethrow), SCREENSHOT_MS)).data, "base64");
  }

  #instrument(session: CDPSession): Promise<unknown> {
    this.traffic.watch(session);
    this.recorder?.watch(session);
    session.on("Page.frameNavigated", ({ frame }) => this.#navigated(frame));
    session.on("Page.frameDetached", ({ frameId }) => this.#realms.delete(frameId));
    session.on("Target.attachedToTarget", (event) => this.#adoptFrame(session, event));
    const onNewDocument = (source: string, worldName?: string): Promise<unknown> =>
      session.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName, runImmediately: true });
    return Promise.allSettled([
      session.send("Page.enable"),
      session.send("Runtime.enable"),
      session.send("Network.enable", { maxTotalBufferSize: 16 << 20, maxResourceBufferSize: 2 << 20 }),
      onNewDocument(`window.__devtool_managed=${JSON.stringify(this.key)}`),
      onNewDocument(ENGINE_SCRIPT, ENGINE_WORLD),
      session.send("Target.setAutoAttach", { autoAttach: true, waitForDebuggerOnStart: true, flatten: true }),
    ]);
  }

  #adoptFrame(parent: CDPSession, { sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): void {
    const session = parent.connection()?.session(sessionId);
    if (!session) return;
    const { type, targetId: frameId } = targetInfo;
    if (type === "iframe") {
      this.#frameSessions.set(frameId, session);
      this.#realms.delete(frameId);
      const forget = (event: Protocol.Target.DetachedFromTargetEvent): void => {
        if (event.sessionId !== sessionId) return;
        parent.off("Target.detachedFromTarget", forget);
        if (this.#frameSessions.get(frameId) === session) this.#frameSessions.delete(frameId);
        this.#realms.delete(frameId);
      };
      parent.on("Target.detachedFromTarget", forget);
      void this.#instrument(session);
    } else if (type === "worker") {
      // The end of the request for a worker's own script is told only to the worker.
      this.traffic.watch(session);
      session.send("Network.enable").catch(() => {});
    }
    session.send("Runtime.runIfWaitingForDebugger").catch(() => {});
  }

  #navigated({ id, loaderId }: Protocol.Page.Frame): void {
    this.#realms.delete(id);
    if (id !== this.targetId) return;
    this.#realms.clear();
    this.traffic.forgetDocumentsBefore(loaderId);
    this.recorder?.loaded(this.state.loadingSince);
  }

  #answered(request: PageRequest): void {
    const { type, frameId } = request.sent;
    this.recorder?.answered(request);
    this.state.set(
      type === "Document" && frameId === this.targetId ? { status: request.response?.status } : {},
    );
  }
}
