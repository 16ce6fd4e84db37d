type DatabaseConfig = {
  /** How many rows a page's folder holds. Default 1,000. */
  pageSize?: number;
  /** Only a person can let `sql exec` change it. */
  production?: boolean;
};

export type PostgresConfig = DatabaseConfig & {
  /** `postgres[ql]://[USER[:PASSWORD]@]HOST[:PORT]/DATABASE[?sslmode=MODE]` */
  url: string;
};

export type SQLiteConfig = DatabaseConfig & {
  /** A file that exists. */
  path: string;
};
