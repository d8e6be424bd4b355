/** Tells the app's scripts and its libraries' from those of agnt and of dev servers. */

const TOOLING = String.raw`agnt:|pptr:|\S*(?:/__devtool_|/@vite|/@react-refresh|next-devtools|hmr-client)`;

export const TOOLING_SCRIPT: RegExp = new RegExp(`^(?:${TOOLING})`);

/** In a stack, the innermost `url:line:column` that is not tooling. */
export const CALLER: RegExp = new RegExp(String.raw`(?<=^|[\s(])(?!${TOOLING})[\w-]+://\S+:\d+:\d+`);
