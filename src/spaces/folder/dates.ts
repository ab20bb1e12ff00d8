// Days as people type them. Kept as text, they would sort and compare by their first digits.

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

/** Each can mean only one day. With dots the day comes first everywhere, and with slashes it depends on the country. */
const SPELLINGS = [
  /^(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)$/,
  /^(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4})$/,
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?<month>[a-z]{3,9})\.?,?[ -](?<year>\d{4})$/,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/,
];

/** `YYYY-MM-DD` if the text spells a day, which need not exist. Any other text stays. */
export function withIsoDay(text: string): string {
  const groups = SPELLINGS.map((spelling) => spelling.exec(text.toLowerCase())?.groups).find(Boolean);
  if (!groups) return text;
  const { year = "", month = "", day = "" } = groups;
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1;
  return number === 0 ? text : `${year}-${String(number).padStart(2, "0")}-${day.padStart(2, "0")}`;
}
