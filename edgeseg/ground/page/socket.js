// The connection to the station, which comes back by itself.

const RETRY_MS = 1000;
// The station speaks twice a second. A dropped Wi-Fi link closes nothing, it only goes quiet.
const SILENCE_MS = 4000;

export class StationSocket {
  #socket;
  #timer;
  #handlers;
  #watching = null;
  #painting = 0;

  /** `onPicture` is awaited before the next is asked for, so a slow browser skips frames, never queues them. */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#open();
  }

  /** Ask for this aircraft's pictures, or for none. */
  watch(address) {
    if (address === this.#watching) return;
    this.#watching = address;
    this.#askForPicture();
  }

  #askForPicture() {
    if (this.#painting || this.#socket.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify({ watch: this.#watching }));
  }

  #open() {
    const socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws")));
    this.#socket = socket;
    this.#expectWord();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#askForPicture();
    socket.onclose = () => this.#startAgain();
    socket.onmessage = async ({ data }) => {
      this.#expectWord();
      if (typeof data === "string") return this.#handlers.onNews(JSON.parse(data));
      this.#painting++;
      try {
        await this.#handlers.onPicture(data);
      } finally {
        this.#painting--;
        this.#askForPicture();
      }
    };
  }

  #expectWord() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#startAgain(), SILENCE_MS);
  }

  #startAgain() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#open(), RETRY_MS);
    this.#handlers.onLost();
  }
}
