import type { CDPSession, Protocol } from "puppeteer-core";
import type { Inspector } from "../../../core/tabs/page-debug.ts";
import type { Engine, EngineAnswer } from "../../../core/tabs/page-engine.ts";
import { DocumentGone, Objected, Realm } from "../../../core/tabs/realm.ts";
import { bundlePage } from "../../../lib/platform/bundle-page.ts" with { type: "macro" };

export const ENGINE_WORLD = "agnt";
export const ENGINE_SCRIPT: string = bundlePage("engine/isolated.ts", "iife");

const INSPECTOR: string = `function(name, argument) { const module = {}; ${bundlePage("debug/inspect.ts", "cjs")}
return module.exports[name](this, argument) }`;
const CLICK_EVENTS = new Set(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"]);
/** Each listening element costs a command, once. */
const MAX_NOTED = 50_000;
const NOTED_AT_ONCE = 1500;
/** An element with more is a framework's root, which listens for everything on behalf of its content. */
const MAX_OWN_LISTENERS = 40;
const GONE = /context|given id|object id|belong to the document|No frame|closed|detached|navigated/i;

export interface FrameHost {
  readonly id: string;
  /** Sends a command, and fails instead of waiting for a page that cannot answer. */
  ask: <Result>(reply: Promise<Result>) => Promise<Result>;
  realmOf(frameId: string, owner: { realm: CdpRealm; frame: number }): Promise<CdpRealm>;
}

/** The engine in an isolated world of one frame of the managed browser. */
export class CdpRealm extends Realm {
  /** The nodes of the last search, which the engine has been told of. */
  #noted = new Set<number>();

  private constructor(
    private readonly host: FrameHost,
    readonly session: CDPSession,
    private readonly world: { contextId: number; engine: string; document: string },
    owner: Realm["owner"],
  ) {
    super(host.id, owner);
  }

  static async open(
    host: FrameHost,
    session: CDPSession,
    frameId: string,
    owner?: Realm["owner"],
  ): Promise<CdpRealm> {
    const enter = async (): Promise<CdpRealm> => {
      const created = await session.send("Page.createIsolatedWorld", { frameId, worldName: ENGINE_WORLD });
      const contextId = created.executionContextId;
      const objectOf = async (expression: string): Promise<string | undefined> =>
        (await session.send("Runtime.evaluate", { expression, contextId })).result.objectId;
      const [found, isolated] = await Promise.all([
        objectOf("globalThis.agntEngine?.document === document && agntEngine"),
        objectOf("document"),
      ]);
      // Asked for listeners from an isolated world, Chromium gives that world nodes of the page's own.
      const { backendNodeId } = (await session.send("DOM.describeNode", { objectId: isolated })).node;
      const document = (await session.send("DOM.resolveNode", { backendNodeId })).object.objectId;
      const engine = found ?? (await objectOf(`${ENGINE_SCRIPT};agntEngine`));
      if (!engine || !document) throw new DocumentGone();
      return new CdpRealm(host, session, { contextId, engine, document }, owner);
    };
    return host.ask(enter().catch(rethrow));
  }

  protected async invoke(method: keyof Engine, args: unknown[]): Promise<EngineAnswer | null> {
    // JSON text crosses the protocol several times faster than the same value as an object.
    const call = "async function(call) { return JSON.stringify(await this.invoke(...call)) }";
    // The browser compiles each argument as a script of its own.
    return JSON.parse((await this.#callEngine(call, [{ value: [method, args] }])).value);
  }

  /** The debugger's id for an element. */
  async objectOf(handle: number): Promise<string | undefined> {
    return (await this.#callEngine("function(handle) { return this.element(handle) }", [{ value: handle }]))
      .objectId;
  }

  async inspector(handle: number | undefined, name: keyof Inspector, argument?: string): Promise<unknown> {
    const isolated = handle === undefined ? undefined : await this.objectOf(handle);
    if (handle !== undefined && !isolated) throw new Objected({ reason: "stale" }, this);
    const call = async (): Promise<unknown> => {
      const described = isolated && (await this.session.send("DOM.describeNode", { objectId: isolated }));
      const own =
        described &&
        (await this.session.send("DOM.resolveNode", { backendNodeId: described.node.backendNodeId }));
      const { result, exceptionDetails } = await this.session.send("Runtime.callFunctionOn", {
        objectId: own ? own.object.objectId : this.world.document,
        functionDeclaration: INSPECTOR,
        arguments: [{ value: name }, { value: argument }],
        returnByValue: true,
      });
      if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
      return result.value;
    };
    return this.host.ask(call().catch(rethrow));
  }

  async child(frame: number): Promise<Realm | undefined> {
    try {
      const objectId = await this.objectOf(frame);
      const { node } = await this.host.ask(
        this.session.send("DOM.describeNode", { objectId }).catch(rethrow),
      );
      return node.frameId ? await this.host.realmOf(node.frameId, { realm: this, frame }) : undefined;
    } catch (error) {
      if (error instanceof DocumentGone) return undefined;
      throw error;
    }
  }

  async refresh(): Promise<void> {
    const search = Promise.all([this.#closedRoots(), this.#listeners()]).catch(rethrow);
    const found = new Set((await this.host.ask(search)).flat().slice(0, MAX_NOTED));
    const fresh = [...found.difference(this.#noted)];
    for (let at = 0; at < fresh.length; at += NOTED_AT_ONCE)
      await this.#note(fresh.slice(at, at + NOTED_AT_ONCE));
    this.#noted = found;
  }

  async #note(backendNodeIds: number[]): Promise<void> {
    const { session, world } = this;
    // A group of its own, since another call may be reading the page too.
    const objectGroup = crypto.randomUUID();
    const resolved = backendNodeIds.map((backendNodeId) =>
      session
        .send("DOM.resolveNode", { backendNodeId, executionContextId: world.contextId, objectGroup })
        .catch(() => undefined),
    );
    const nodes = (await this.host.ask(Promise.all(resolved))).flatMap((node) =>
      node?.object.objectId ? { objectId: node.object.objectId } : [],
    );
    await this.#callEngine("function(...nodes) { this.note(...nodes) }", nodes);
    session.send("Runtime.releaseObjectGroup", { objectGroup }).catch(() => {});
  }

  async #listeners(): Promise<number[]> {
    const whole = { objectId: this.world.document, depth: -1, pierce: true };
    const { listeners } = await this.session.send("DOMDebugger.getEventListeners", whole);
    return [...Map.groupBy(listeners, ({ backendNodeId }) => backendNodeId)].flatMap(([node, own]) =>
      node && own.length <= MAX_OWN_LISTENERS && own.some(({ type }) => CLICK_EVENTS.has(type)) ? node : [],
    );
  }

  /** Describing the whole tree is slow, so its markup is asked first whether it has any. */
  async #closedRoots(): Promise<number[]> {
    const objectId = this.world.document;
    const { outerHTML } = await this.session.send("DOM.getOuterHTML", { objectId, includeShadowDOM: true });
    if (!outerHTML.includes('shadowrootmode="closed"')) return [];
    const { node } = await this.session.send("DOM.describeNode", { objectId, depth: -1, pierce: true });
    const within = ({ children = [], shadowRoots = [], ...own }: Protocol.DOM.Node): number[] => [
      ...(own.shadowRootType === "closed" ? [own.backendNodeId] : []),
      ...[...shadowRoots, ...children].flatMap(within),
    ];
    return within(node);
  }

  async #callEngine(
    functionDeclaration: string,
    args: Protocol.Runtime.CallArgument[],
  ): Promise<Protocol.Runtime.RemoteObject> {
    const request = { objectId: this.world.engine, functionDeclaration, arguments: args, awaitPromise: true };
    const { result, exceptionDetails } = await this.host.ask(
      this.session.send("Runtime.callFunctionOn", request).catch(rethrow),
    );
    if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result;
  }
}

export function rethrow(error: Error): never {
  throw GONE.test(error.message) ? new DocumentGone() : error;
}
