export type Tokens = {
  accessToken: string;
  refreshToken?: string;
  /** Milliseconds since the epoch. Absent if the issuer gave no lifetime. */
  expiresAt?: number;
};

/** The fields of a token endpoint's reply that are kept. */
interface TokenReply {
  access_token: string;
  refresh_token?: string;
  expires_in?: number;
}

export const tokensOf = ({ access_token, refresh_token, expires_in }: TokenReply): Tokens => ({
  accessToken: access_token,
  refreshToken: refresh_token,
  expiresAt: expires_in === undefined ? undefined : Date.now() + expires_in * 1000,
});
