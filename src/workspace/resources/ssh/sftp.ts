// What is used of `ssh2`.

import type { Socket } from "node:net";

export interface Attributes {
  mode: number;
  size: number;
  uid: number;
  gid: number;
  /** In seconds. */
  atime: number;
  mtime: number;
}

/** The requests, as if each returned its result. The driver's own take a callback. */
interface Requests {
  realpath(path: string): string;
  lstat(path: string): Attributes;
  opendir(path: string): Buffer;
  readdir(path: string): { filename: string; attrs: Attributes }[];
  readlink(path: string): string;
  open(path: string, flags: string, attributes: Partial<Attributes>): Buffer;
  fstat(handle: Buffer): Attributes;
  /** The number of bytes that it has put in `into`. */
  read(handle: Buffer, into: Buffer, offset: number, length: number, position: number): number;
  write(handle: Buffer, from: Buffer, offset: number, length: number, position: number): void;
  close(handle: Buffer): void;
  setstat(path: string, attributes: Partial<Attributes>): void;
  mkdir(path: string): void;
  rmdir(path: string): void;
  unlink(path: string): void;
  symlink(target: string, path: string): void;
  rename(from: string, to: string): void;
  ext_openssh_rename(from: string, to: string): void;
}

export type Request = <Name extends keyof Requests>(
  name: Name,
  ...args: Parameters<Requests[Name]>
) => Promise<ReturnType<Requests[Name]>>;

export type Channel = Record<keyof Requests, (...args: unknown[]) => void>;

export type Login = { username: string } & (
  | { type: "publickey"; key: string; passphrase?: string }
  | { type: "password"; password: string }
  | { type: "agent"; agent: string }
);

export interface Client {
  connect(options: {
    sock: Socket;
    username: string;
    authHandler: Login[];
    hostVerifier(key: Buffer): boolean;
    algorithms?: { serverHostKey: string[] };
    readyTimeout: number;
  }): void;
  sftp(done: (error: Error | undefined, channel: Channel) => void): void;
  on(event: "ready" | "error" | "close", listener: (error?: Error & { level?: string }) => void): Client;
}
