import { PhotonImage } from "@silvia-odwyer/photon-node";

const WHITE = 255;

/** A picture that is black but for its left half, so that its way up can be told. */
function picture(width, height) {
  const row = new Uint8Array(width * 4).map((_, index) => (index % 4 === 3 || index < width * 2 ? WHITE : 0));
  return new PhotonImage(Buffer.alloc(row.length * height, row), width, height);
}

export const png = (width, height) => Buffer.from(picture(width, height).get_bytes());

/** A JPEG whose EXIF data says how it is to be turned. */
export function photograph(width, height, orientation) {
  const jpeg = Buffer.from(picture(width, height).get_bytes_jpeg(80));
  const exif = `ffe100224578696600004d4d002a000000080001011200030000000100${orientation.toString(16).padStart(2, "0")}000000000000`;
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif, "hex"), jpeg.subarray(2)]);
}

/** The PNG and JPEG images of a request on any wire, as bytes. */
export const imagesSent = ({ raw }) =>
  raw
    .split(/[",]/)
    .filter((text) => /^(iVBOR|\/9j\/)/.test(text))
    .map((data) => Buffer.from(data, "base64"));

export const decoded = (bytes) => PhotonImage.new_from_byteslice(bytes);

/** The width and height of each, from its pixels and not from its header. */
export const sizesSent = (request) =>
  imagesSent(request)
    .map(decoded)
    .map((image) => [image.get_width(), image.get_height()]);
