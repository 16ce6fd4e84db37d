export type SSHConfig = {
  host: string;
  /** Default 22. */
  port?: number;
  user: string;
  /** The folder that the mount shows. A relative one starts where the user's login does. */
  root: string;
  /** The server's key, as a `SHA256:` fingerprint or a public key's line. Default: whatever `knownHosts` has. */
  hostKey?: string;
  /** Default `~/.ssh/known_hosts`. */
  knownHosts?: string;
  /** With none of these three, the SSH agent and the usual keys in `~/.ssh` are tried. */
  identityFile?: string;
  privateKey?: string;
  password?: string;
  passphrase?: string;
};
