import { createRequire } from "node:module";
import { addonUrl } from "../../core/addons.ts";
import type { Env } from "../../core/host.ts";

// The parts of BullMQ and its drivers that are used here. They are an add-on, so their own types are not there to import.

interface Emitter {
  on(event: "error", listener: (error: Error) => void): this;
}

interface QueuedJob {
  id: string;
  promote(): Promise<void>;
  moveToDelayed(timestamp: number, token: string): Promise<void>;
}

export interface BullQueue extends Emitter {
  add(name: string, data: object, options: object): Promise<QueuedJob>;
  getJob(id: string): Promise<QueuedJob | undefined>;
  close(): Promise<void>;
}

export interface QueueWorker extends Emitter {
  waitUntilReady(): Promise<unknown>;
  /** Takes no more jobs, and waits for those under way. */
  close(): Promise<void>;
}

export type Processor = (job: QueuedJob, token: string) => Promise<void>;

/** Undefined is Redis. */
export type BackendFactory = object | undefined;

export interface BullMq {
  Queue: new (name: string, options: object, backend: BackendFactory) => BullQueue;
  Worker: new (name: string, processor: Processor, options: object, backend: BackendFactory) => QueueWorker;
  DelayedError: new () => Error;
  createPostgresBackend: object;
}

export interface RedisClient {
  on(event: "error", listener: (error: Error) => void): this;
  on(event: "message", listener: (channel: string, message: string) => void): this;
  connect(): Promise<void>;
  disconnect(): void;
  call<Reply>(command: string, ...args: (string | number | Buffer)[]): Promise<Reply>;
  getBuffer(key: string): Promise<Buffer | null>;
  subscribe(channel: string): Promise<unknown>;
}

export interface PostgresClient {
  on(event: "error", listener: (error: Error) => void): this;
  on(event: "notification", listener: (message: { payload: string }) => void): this;
  connect(): Promise<unknown>;
  query<Row>(text: string, values?: unknown[]): Promise<{ rows: Row[] }>;
  end(): Promise<void>;
}

interface Packages {
  bullmq: BullMq;
  ioredis: { Redis: new (url: string, options: object) => RedisClient };
  pg: Record<"Pool" | "Client", new (options: object) => PostgresClient>;
}

/** Each loads by itself: a command that only reads needs a driver, but not the far larger queue. */
export function loadPackage<Name extends keyof Packages>(name: Name, env: Env): Packages[Name] {
  return createRequire(addonUrl("cluster", env))(name);
}
