export type RedisConfig = {
  /** `redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]` */
  url: string;
  /** Starts every key, so that several mounts can share a database. Default `belay:`. */
  prefix?: string;
};
