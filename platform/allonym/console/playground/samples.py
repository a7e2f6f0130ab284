"""Texts to try the playground with. Every person and number in them is invented."""

SAMPLES = {
    "English": "Draft a reply to Wren Halloway, who rents from Larkmead Ltd. Ms Halloway wrote "
    "from wren.halloway@example.org that her deposit never reached GB82 WEST 1234 5698 7654 32. "
    "Say that Tomas Quill will ring her on +44 20 7946 0958 by Friday at the latest.",
    "Deutsch": "Bitte fasse zusammen: Frau Annika Brunschwiler, geboren am 14.03.1981, wohnt an "
    "der Lindenhofstrasse 12, 8400 Winterthur. Ihre AHV-Nummer ist 756.9217.0769.85. Frau "
    "Brunschwiler will den Entscheid ans Bundesgericht weiterziehen.",
    "Français": "Rédige un rappel pour Maëlle Desrosiers, 8 rue des Tanneurs, 69002 Lyon. Madame "
    "Desrosiers doit encore 1 200 euros à Verdane Conseil SARL, à verser sur le compte "
    "FR14 2004 1010 0505 0001 3M02 606.",
    "Italiano": "Scrivi a Ottavia Marchetti di Bergamo (ottavia.marchetti@example.org) che il "
    "dottor Lorenzo Vanzetti la riceverà lunedì. Può confermare al +39 035 555 0142.",
}
