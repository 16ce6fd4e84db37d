/** Large values, each written once. */
export interface Blobs {
  getBlob(key: string): Promise<Uint8Array | undefined>;
  putBlob(key: string, bytes: Uint8Array): Promise<void>;
}

/** Given the stored text, returns the new one. Undefined stands for no value. It may be called more than once. */
export type RecordChange = (text: string | undefined) => string | undefined;

export type RecordName = [collection: string, key: string];

/** What operations are kept in: a folder, Redis or PostgreSQL. All else is built on this, once. */
export interface OperationStore extends Blobs {
  get(collection: string, key: string): Promise<string | undefined>;
  /** Every value, in no order. */
  list(collection: string): Promise<string[]>;
  /** Where each value is whose collection starts with `prefix`, which has no pattern's special characters. */
  names(prefix: string): Promise<RecordName[]>;
  /** Changes a value with no other change in between. */
  update(collection: string, key: string, change: RecordChange): Promise<void>;
  /** Calls `listener` after each change, and perhaps at other times. Resolves to how to stop, once it is listening. */
  watch(collection: string, key: string, listener: () => void): Promise<() => void>;
  appendLog(id: string, text: string): Promise<void>;
  readLog(id: string): Promise<string>;
  removeLog(id: string): Promise<void>;
}
