// A program: scales the image on standard input. Its arguments are the longest side, the most bytes, and the EXIF orientation.

import { buffer } from "node:stream/consumers";
import { PhotonImage, resize, SamplingFilter } from "@silvia-odwyer/photon-node";

const JPEG_QUALITY = 80;

/** The copy has no EXIF data, so a photograph is turned the way that its data said. */
function upright(image: PhotonImage, orientation: number): PhotonImage {
  if (orientation <= 1) return image;
  const [width, height] = [image.get_width(), image.get_height()];
  const isSideways = orientation >= 5;
  const mirrorsX = [2, 3, 7, 8].includes(orientation);
  const mirrorsY = [3, 4, 6, 7].includes(orientation);
  const from = new Uint32Array(image.get_raw_pixels().buffer);
  const to = new Uint32Array(from.length);
  for (const [index, pixel] of from.entries()) {
    const [column, row] = [index % width, Math.floor(index / width)];
    const [x, y] = [mirrorsX ? width - 1 - column : column, mirrorsY ? height - 1 - row : row];
    to[isSideways ? x * height + y : y * width + x] = pixel;
  }
  return new PhotonImage(new Uint8Array(to.buffer), isSideways ? height : width, isSideways ? width : height);
}

/** PNG keeps a screenshot's text sharp. JPEG is for what that leaves too large. */
function fitted(image: PhotonImage, side: number, maxBytes: number, orientation: number): Uint8Array {
  const scale = Math.min(1, side / Math.max(image.get_width(), image.get_height()));
  const scaled = (length: number) => Math.max(1, Math.round(length * scale));
  const resized = resize(
    image,
    scaled(image.get_width()),
    scaled(image.get_height()),
    SamplingFilter.CatmullRom,
  );
  const turned = upright(resized, orientation);
  const png = turned.get_bytes();
  const bytes = png.length <= maxBytes / 2 ? png : turned.get_bytes_jpeg(JPEG_QUALITY);
  return bytes.length <= maxBytes ? bytes : fitted(image, side * 0.7, maxBytes, orientation);
}

const [side = 0, maxBytes = 0, orientation = 1] = process.argv.slice(2).map(Number);

buffer(process.stdin).then((input) => {
  process.stdout.write(fitted(PhotonImage.new_from_byteslice(input), side, maxBytes, orientation));
});
