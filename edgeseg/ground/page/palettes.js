// Colours for grey levels, coldest first.

export const PALETTES = {
  Inferno: "000004 160b39 420a68 6a176e 932667 bc3754 dd513a f37819 fca50a f6d746 fcffa4",
  "White hot": "000000 ffffff",
  "Black hot": "ffffff 000000",
  Rainbow: "000020 1030c0 00a0e0 10b050 f0e020 f06010 e01030 ffffff",
};

const MASK_COLOUR = [0, 220, 255];
const MASK_OPACITY = 0.14;

/** Pixels as a canvas stores them, for each grey level: bare, under the mask, and on the mask's edge. */
export function colourTables(name) {
  const stops = PALETTES[name].split(" ").map((hex) => hex.match(/../g).map((byte) => parseInt(byte, 16)));
  const blend = (from, to, share) => from.map((channel, index) => channel + share * (to[index] - channel));
  const table = (maskShare) => {
    const bytes = new Uint8ClampedArray(4 * 256);
    for (let grey = 0; grey < 256; grey++) {
      const place = (grey / 255) * (stops.length - 1);
      const below = Math.min(Math.floor(place), stops.length - 2);
      const colour = blend(stops[below], stops[below + 1], place - below);
      // The mask fades from the hottest pixels, so that it never hides a fault.
      const share = maskShare * Math.min((255 - grey) / 24, 1);
      bytes.set([...blend(colour, MASK_COLOUR, share), 255], 4 * grey);
    }
    return new Uint32Array(bytes.buffer);
  };
  return { bare: table(0), masked: table(MASK_OPACITY), edge: table(0.85) };
}

export const gradient = (name) => `linear-gradient(to top, #${PALETTES[name].replaceAll(" ", ", #")})`;
