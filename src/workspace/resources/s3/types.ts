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
  /** With no keys, `profile` or `credentials`, requests are unsigned. */
  accessKeyId?: string;
  secretAccessKey?: string;
  sessionToken?: string;
  /** A profile of AWS's own config files. It gives the keys, and the region unless that is set here. */
  profile?: string;
  /** Finds keys as AWS's own tools do: in variables, the current profile, or the role of the container or machine. */
  credentials?: "aws";
  /** A role to assume with those keys. */
  roleArn?: string;
  externalId?: string;
};
