/** `Not Found` for 404. The module that knows is large, so it loads only once a request has to be named. */
export function statusText(status: number): string {
  return process.getBuiltinModule("node:http").STATUS_CODES[status] ?? "";
}
