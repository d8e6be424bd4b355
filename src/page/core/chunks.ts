const loading = new Map<string, Promise<unknown>>();
const loaded = new Map<string, Record<string, unknown>>();
const coreUrl = (document.currentScript as HTMLScriptElement).src;
let failures = 0;

export function loadChunk<Module>(name: string): Promise<Module> {
  let pending = loading.get(name);
  if (!pending) {
    // Browsers remember a failed import for good, so the next try needs another URL.
    pending = import(coreUrl.replace(/core\.js$/, `${name}.js${failures ? `?${failures}` : ""}`)).then(
      (module) => loaded.set(name, module).get(name),
      (error) => {
        failures++;
        loading.delete(name);
        throw error;
      },
    );
    loading.set(name, pending);
  }
  return pending as Promise<Module>;
}

export function loadedChunk(name: string): Record<string, unknown> | undefined {
  return loaded.get(name);
}
