// As much of Gitea's API as the program needs.

import { CLIError } from "belay";

export interface Issue {
  number: number;
  title: string;
  body: string;
  state: "open" | "closed";
  comments: number;
  user: { login: string };
  html_url: string;
}

export interface IssueComment {
  user: { login: string };
  body: string;
  created_at: string;
}

export interface Attachment {
  name: string;
  size: number;
  browser_download_url: string;
}

interface Call {
  method?: "GET" | "POST" | "PATCH" | "DELETE";
  query?: Record<string, string>;
  body?: object;
  signal: AbortSignal;
}

/** One account on one server. */
export class Gitea {
  readonly #base: string;
  readonly #token: string;

  constructor({ url, token }: { url: string; token: string }) {
    this.#base = `${url.replace(/\/+$/, "")}/api/v1`;
    this.#token = token;
  }

  /** Each part of `path` is one segment, whatever it holds. */
  async send(path: (string | number)[], { method, query, body, signal }: Call): Promise<Response> {
    const url = `${this.#base}/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(query)}`;
    const isForm = body instanceof FormData;
    const response = await fetch(url, {
      method,
      headers: {
        authorization: `token ${this.#token}`,
        ...(!isForm && { "content-type": "application/json" }),
      },
      body: isForm ? body : JSON.stringify(body),
      signal,
    });
    if (response.ok) return response;
    const details = { status: response.status, body: await response.text() };
    if (response.status === 401)
      throw new CLIError("UNAUTHENTICATED", "Gitea refused the token.", { details });
    if (response.status === 404)
      throw new CLIError("NOT_FOUND", `There is no ${path.join("/")}.`, { details });
    throw new CLIError("UPSTREAM_ERROR", `Gitea answered ${response.status}.`, { details });
  }

  async json<Result>(path: (string | number)[], call: Call): Promise<Result> {
    return (await (await this.send(path, call)).json()) as Result;
  }
}
