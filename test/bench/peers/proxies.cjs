// node proxies.cjs <http-proxy|http-proxy-keep-alive|browser-sync> <port> <target>
const [name, port, target] = process.argv.slice(2);

if (name.startsWith("http-proxy")) {
  const agent = name.endsWith("keep-alive")
    ? new (require("node:http").Agent)({ keepAlive: true })
    : undefined;
  const proxy = require("http-proxy").createProxyServer({ target, agent });
  proxy.on("error", (_error, _request, response) => response.destroy()).listen(Number(port), "127.0.0.1");
} else {
  const offline = { online: false, open: false, ui: false, listen: "127.0.0.1", logLevel: "silent" };
  require("browser-sync")
    .create()
    .init({ proxy: target, port: Number(port), ...offline });
}
