export type S3Config = {
  bucket: string;
  /** The folder of the bucket that the mount shows. Default: all of it. */
  prefix?: string;
  /** Default `us-east-1`. */
  region?: string;
  /** The URL of a store other than AWS. */
  endpoint?: string;
  /** Puts the bucket in the URL's path, not its host. Default: with an `endpoint`, or a dot in the bucket's name. */
  pathStyle?: boolean;
  /** Without keys, requests are unsigned. None is ever taken from the environment. */
  accessKeyId?: string;
  secretAccessKey?: string;
  sessionToken?: string;
};
