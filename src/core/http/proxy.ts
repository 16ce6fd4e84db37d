import { UsageError } from "../errors.ts";
import type { Env } from "../host.ts";

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

function isExempt(url: URL, noProxy: string): boolean {
  return noProxy.split(/[\s,]+/).some((entry) => {
    const name = entry.toLowerCase().replace(/^\*?\./, "");
    return (
      entry === "*" || [url.hostname, url.host].some((host) => host === name || host.endsWith(`.${name}`))
    );
  });
}

/** The proxy that the environment names for `url`, if any. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const secure = url.protocol === "https:";
  // A model server on this machine must keep working on a network that sets a proxy for everything.
  if (!secure && isLoopback(url.hostname)) return undefined;
  const name = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = env[name.toLowerCase()] || env[name];
  if (!proxy || isExempt(url, env.no_proxy || env.NO_PROXY || "")) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!URL.canParse(address) || !address.startsWith("http")) {
    throw new UsageError(`${name} must be the URL of an HTTP proxy, such as http://proxy.example:3128.`);
  }
  return new URL(address);
}
