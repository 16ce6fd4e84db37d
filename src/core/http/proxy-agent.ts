import type { Agent } from "node:http";
import { checkServerIdentity } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";

/** Given an IP address, the library would check the certificate against "localhost". Naming the host prevents that. */
class Tunnel extends HttpsProxyAgent<string> {
  override async connect(...[request, options]: Parameters<HttpsProxyAgent<string>["connect"]>) {
    const check: typeof checkServerIdentity = (_, certificate) =>
      checkServerIdentity(options.host ?? "", certificate);
    return super.connect(request, Object.assign(options, { checkServerIdentity: check }));
  }
}

const agents = new Map<string, Agent>();

export function proxyAgent(proxy: URL, target: URL): Agent {
  const key = `${target.protocol} ${proxy.href}`;
  const Kind = target.protocol === "https:" ? Tunnel : HttpProxyAgent;
  const agent = agents.get(key) ?? new Kind(proxy, { keepAlive: true });
  agents.set(key, agent);
  return agent;
}
