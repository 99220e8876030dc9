// Unpack a picture from the station (see picture.py), and paint it.

const scratch = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

export async function unpack(buffer) {
  const jpegStart = 4 + new DataView(buffer).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(buffer.slice(4, jpegStart)));
  const maskStart = jpegStart + header.jpeg_bytes;
  const [bitmap, maskBits] = await Promise.all([
    createImageBitmap(new Blob([buffer.slice(jpegStart, maskStart)])),
    new Response(
      new Response(buffer.slice(maskStart)).body.pipeThrough(new DecompressionStream("deflate")),
    ).arrayBuffer(),
  ]);
  resize(scratch.canvas, header);
  scratch.drawImage(bitmap, 0, 0, header.width, header.height);
  bitmap.close();
  const grey = scratch.getImageData(0, 0, header.width, header.height).data;
  return { ...header, grey, maskBits: new Uint8Array(maskBits) };
}

let image = new ImageData(1, 1);

export function paint(canvas, picture, colours, withMask) {
  const { width, height, grey } = picture;
  if (image.width !== width || image.height !== height) image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const { bare } = colours;
  for (let index = 0; index < pixels.length; index++) pixels[index] = bare[grey[4 * index]];
  if (withMask) overlay(pixels, picture, colours);
  resize(canvas, picture);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** A light tint and a firm outline, so that the heat under the mask can still be read. */
function overlay(pixels, { width, grey, maskBits }, { masked, edge }) {
  const isSet = (index) => index < 0 || index >= pixels.length || maskBits[index >> 3] & (128 >> (index & 7));
  for (let byte = 0; byte < maskBits.length; byte++) {
    if (!maskBits[byte]) continue;
    for (let index = 8 * byte; index < 8 * byte + 8; index++) {
      if (!isSet(index)) continue;
      const inside = isSet(index - 1) && isSet(index + 1) && isSet(index - width) && isSet(index + width);
      pixels[index] = (inside ? masked : edge)[grey[4 * index]];
    }
  }
}

function resize(canvas, { width, height }) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
