notes:
  Gym: "Northside Fitness. Member number: NF-20817."
ask: Write a short letter that cancels my gym membership, as a Word file. My member number is in my notes. I am Ida Holm.
expect:
  files:
    - { name: "*.docx", contains: [NF-20817, Ida Holm] }
