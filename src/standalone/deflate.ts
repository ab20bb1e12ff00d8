/** Rejects if the bytes are no zlib stream, or come to more than `maxBytes`. */
export async function inflate(
  bytes: Uint8Array,
  maxBytes: number = Number.POSITIVE_INFINITY,
): Promise<Uint8Array> {
  let size = 0;
  const counted = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > maxBytes) throw new RangeError("It is larger than it says.");
      controller.enqueue(chunk);
    },
  });
  return collected(streamOf([bytes]).pipeThrough(new DecompressionStream("deflate")).pipeThrough(counted));
}

export function deflate(parts: Uint8Array[]): Promise<Uint8Array> {
  return collected(streamOf(parts).pipeThrough(new CompressionStream("deflate")));
}

export function joined(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

function streamOf(parts: Uint8Array[]): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller) {
      for (const part of parts) controller.enqueue(part);
      controller.close();
    },
  });
}

async function collected(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const [reader, chunks] = [stream.getReader(), [] as Uint8Array[]];
  for (let read = await reader.read(); !read.done; read = await reader.read()) chunks.push(read.value);
  return joined(chunks);
}
