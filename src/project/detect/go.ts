import { basename, join } from "node:path";
import { readTextFile } from "../../platform/text-file.ts";
import { type Project, plainScripts } from "./project.ts";

export function detectGo(folder: string): Project | undefined {
  const manifest = readTextFile(join(folder, "go.mod"));
  if (manifest === undefined) return undefined;
  const module = /^[ \t]*module[ \t]+"?([^\s"]+)/m.exec(manifest)?.[1];
  const version = /^[ \t]*go[ \t]+(\S+)/m.exec(manifest)?.[1];
  return {
    type: "go",
    name: basename(module?.replace(/\/v\d+$/, "") ?? folder),
    packageManager: "go",
    metadata: { ...(module && { module }), ...(version && { go_version: version }) },
    scripts: plainScripts({
      test: ["go", "test", "./..."],
      "test-race": ["go", "test", "-race", "./..."],
      build: ["go", "build", "./..."],
      lint: ["golangci-lint", "run"],
      vet: ["go", "vet", "./..."],
      "fmt-check": ["gofmt", "-l", "."],
      "mod-tidy": ["go", "mod", "tidy"],
      run: ["go", "run", "."],
    }).set("build", (args) => ({ program: "go", args: ["build", ...args, "./..."] })),
  };
}
