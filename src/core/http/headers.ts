export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** The part of a header's value to hide, since a server may echo the token of `Bearer TOKEN` without its scheme. */
export const withoutScheme = (value: string): string => value.replace(/^(Bearer|Basic|Token) +/i, "");

/** The statuses at which the `location` header is followed. */
export const REDIRECTS = [301, 302, 303, 307, 308];
