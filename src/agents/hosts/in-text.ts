// The hosts that a person's text names.

export const MAX_HOSTS = 500;

/** Group 1 is the host of a whole URL. Group 2 is any other run of the characters that an address has. */
const CANDIDATE =
  /https?:\/\/(\[[\da-f:.]+\]|[\p{L}\p{N}\p{M}@:%._-]+)(?:[/?#][!-~]*)?|((?:(?!https?:\/\/|[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}])[\p{L}\p{N}\p{M}_@.:/?#=&%~+-]){1,2000})/giu;
/** Chinese, Japanese and Korean go on after an address with no space. */
const UNSPACED_TEXT = /(\.[a-z]{2,24})[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}].*/iu;
const BARE =
  /^((?:[\p{L}\p{N}\p{M}-]{1,63}\.){1,10}([a-z]{2,24})|\d{1,3}(?:\.\d{1,3}){3})(?::\d{1,5})?(\/|[?#]|[.:]*$)/iu;

// Anyone can register notes.md or user.name, so with no scheme, "www." or path, only these endings make a host.
const COUNTRY = /^[a-z]{2}$/;
const NOT_COUNTRIES = new Set(
  "md py sh rs pl pm ps so cc ml mk tf id in to as do ts js cs go rb db gz".split(" "),
);
const GENERIC = new Set(
  "com org net edu gov mil int biz info dev app xyz blog news wiki shop tech cloud online example test".split(
    " ",
  ),
);

/** Without "www.". The domain of a mail address is not one, nor is a host in another URL's path or query. */
export function hostsIn(text: string): string[] {
  const hosts = new Set<string>();
  for (const [, inUrl, word = ""] of text.matchAll(CANDIDATE)) {
    const written = inUrl?.replace(UNSPACED_TEXT, "$1") ?? bareHostOf(word.replace(/^[._:-]+/, ""));
    const url = written && URL.parse(`http://${written.replace(/[.:]{1,3}$/, "")}`);
    if (url) hosts.add(siteOf(url));
    if (hosts.size === MAX_HOSTS) break;
  }
  return [...hosts];
}

/** A person who types one of example.com and www.example.com means both. */
export function siteOf({ hostname }: URL): string {
  return hostname.replace(/\.$/, "").replace(/^www\.(?=.*\.)/, "");
}

function bareHostOf(word: string): string | undefined {
  const [, host, ending, rest] = BARE.exec(word.toLowerCase()) ?? [];
  if (!host || !ending || rest === "/" || host.startsWith("www.")) return host;
  return GENERIC.has(ending) || (COUNTRY.test(ending) && !NOT_COUNTRIES.has(ending)) ? host : undefined;
}
