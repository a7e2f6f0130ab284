"""Passport, licence, patient, customer and like numbers, which only their label gives away."""

import re

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    END,
    GAP,
    REFERENCE,
    combined,
    is_long_reference,
    is_reference,
)
from anonymization.engine.vocabulary import entries, is_common

_HELD = """passport, licence, license, permit, visa, identity, identification, id card, national id,
    tax, taxpayer, insurance, policy, member, membership, subscriber, beneficiary, health plan,
    claim, patient, medical record, hospital, chart, admission, customer, contract, agreement, loan,
    mortgage, employee, employer, staff, personnel, payroll, badge, student, pupil, citizen,
    resident, voter, pension, social security, social insurance, security, personal, frequent flyer,
    loyalty, prisoner, registration, driver, certificate, vat, dl, applicant, candidate, enrolment,
    enrollment, roll, tenancy, participant, donor, device, vehicle, biometric, unique, person, nat,
    national, emp, cust, govt, government"""
_GERMAN = """*pass, *ausweis, *führerschein, *versicherungs, *versicherten, vers,
    *versicherungsschein, policen, police, *kunden, kd, *patienten, pat, fall, aufnahme, befund,
    eingangs, einsende, protokoll, labor, histologie, untersuchungs, *vertrags, *mitglieds,
    mitglieder, personal, mitarbeiter, matrikel, *steuer, st, ust, sv, kv, rv, renten, *kassen,
    schaden, schadens, *identifikations, darlehens, zähler, karten, dokument, dokumenten,
    fahrgestell, mieter, klienten, mandanten, beitrags"""
_FRENCH = """passeport, permis, permis de conduire, carte d'identité, client, contrat, police,
    patient, assuré, adhérent, allocataire, sinistre, matricule, étudiant, abonné, séjour, membre,
    sociétaire, fiscal, identification, immatriculation, locataire, mandat"""
_ITALIAN = """passaporto, patente, cliente, contratto, polizza, paziente, tessera, matricola,
    sinistro, documento, cartella, assicurato, utenza, socio, utente, iscrizione, permesso"""
_NUMBERED = (
    combined(_HELD + ", client, id, group, document, tenant", "number, no, nr, num")
    + combined(_HELD, "id, identifier")
    + combined("customer, client, policy, claim, patient, contract, tax", "ref, reference")
    + combined("booking, tenancy, tenant, mandate, member, employee", "ref, reference")
    + combined(_GERMAN, "nummer, nr, id")
    + combined("numéro, numéro de, numéro d, numéro du, n°, n° de, n° d, no de, référence", _FRENCH)
    + combined("numero, numero di, numero del, numero della, n., nr, codice", _ITALIAN)
    + combined(f"{_FRENCH}, {_ITALIAN}", "n°, no, nr, numero")
)
_DOCUMENTS = """passport, driver's license, driver's licence, drivers license, drivers licence,
    driver license, driving licence, driving license, identity card, id card, national id, state id,
    my id, green card, residence permit, insurance card, health card, medicare, medicaid, mrn, npi,
    itin, utr, social security, social insurance, aadhaar, pesel, bsn, dni, imei, license plate,
    licence plate, number plate, plate number, reisepass, *ausweis, führerschein, aufenthaltstitel,
    *bewilligung, versichertenkarte, gesundheitskarte, *kennzeichen, kontrollschild, nummernschild,
    fallzahl, piz, ust idnr, passeport, carte d'identité, pièce d'identité, cni, permis de conduire,
    titre de séjour, matricule, ipp, plaque d'immatriculation, passaporto, carta d'identità,
    documento d'identità, patente, patente di guida, permesso di soggiorno, tessera sanitaria,
    cartella clinica, matricola, partita iva, p. iva, codice fiscale, targa, ssn, ahv, avs, nino,
    sécurité sociale, matr, mandatsreferenz, vertragskonto, library card, loyalty card, pan card,
    nric, hkid, cpf, cnpj, curp, nif, tfn, ppsn, ohip, rpps, adeli, inail, inps, personnummer,
    registre national, niss, carte de fidélité, carta fedeltà"""
# What these words number is a thing, a sum or a place in a row, and so nobody's.
_THINGS = """order, invoice, room, ticket, tracking, shipment, delivery, part, model, item, product,
    article, catalog, catalogue, lot, batch, flight, train, seat, version, build, revision, release,
    issue, bug, pr, po, request, job, run, task, step, process, port, line, row, column, page,
    block, sequence, seq, index, frame, inode, error, status, code, transaction, receipt, quote,
    patent, standard, cas, isbn, random, prime, magic, whole, large, larger, largest, big, small,
    smallest, high, highest, low, lowest, total, max, maximum, min, minimum, average, exact, same,
    first, second, last, next, following, this, that, which, what, any, a, the, and, or, of, is, to,
    even, odd, real, decimal, binary, hex, natural, negative, positive, given, digit, reynolds,
    bestell, auftrags, rechnungs, zimmer, raum, artikel, teile, modell, sendungs, paket, chargen,
    lieferschein, angebots, beleg, flug, zug, versions, fehler, zeilen, seiten, haus, die, der,
    commande, facture, chambre, suivi, colis, modèle, vol, ligne, devis, erreur, ordine, fattura,
    camera, stanza, spedizione, articolo, modello, volo, riga, errore, versione, lotto,
    law, act, regulation, directive, decree, decision, resolution, ordinance, circular,
    notification, bill, gesetz, verordnung, vo, richtlinie, beschluss, drucksache, loi, décret,
    règlement, legge, decreto, if, elif, while, return, not, in, for, let, const, int, some"""
_NO_THING = "(?i:" + "|".join(entries(_THINGS)) + ")"

_NO_PLATE = (
    r"^(?:FY|CY|KW|IP|HS|RS|ES)\d|^(?:ICD|USB|DIN|ISO|ITU|EN|UTF|DVB|PCI|DSM|HLA|LDL|HDL)-"
    r"|-(?:IP|ID|NR|RR) "
)


def _is_issued(value: str) -> bool:
    """Not a round sum, nor a decimal."""
    return is_long_reference(value) and not re.fullmatch(r"\d{1,3}(?:[ .]?000)+|\d+\.\d+", value)


RULES = (
    Rule(
        "id_labelled",
        "ID_NUMBER",
        GAP + REFERENCE,
        score=0.8,
        after=_NUMBERED + _DOCUMENTS,
        check=is_reference,
        examples=(
            "Passport no. ⟦C01X00T47⟧, issued in 2019",
            "My driver's license number is ⟦D123-4567-8901⟧.",
            '{"customerId": "⟦CU-48213⟧"}',
            "Pat.-Nr.: ⟦4711/22⟧",
            "Die Versichertennummer meiner Frau lautet ⟦K 482 139 004⟧.",
            "numéro de contrat : ⟦2024-AX-0815⟧",
            "carta d'identità n. ⟦CA 12345 AB⟧",
            "Agent: Your policy number, please?\nCaller: Sure, it's ⟦HP-48213⟧.",
            "Der Reisepass mit der Nummer ⟦C01X00T47⟧",
            "<tr><th>Member ID</th><td>⟦M48213⟧</td></tr>",
            "⟦48213-77⟧ is my member number.",
            "Name      Patient ID   Weight\nAb Cd     ⟦48213⟧        72500",
        ),
        near_misses=(
            "My passport is valid until 2031",
            "customer_id: 7",
            "The contract number was changed on 02.03.2024",
            "insurance number: none, 1200 EUR",
        ),
    ),
    Rule(
        "id_after_noun",
        "ID_NUMBER",
        GAP + REFERENCE,
        score=0.5,
        after="""insurance, patient, customer, contract, policy, member, employee, licence, license,
            permit, claim, patientin, kunde, kundin, *vertrag, police, contrat, permis, cliente,
            contratto, polizza, paziente, fall, badge, mortgage, prescription, rx, adhérent,
            identifiant, tessera, *versicherungsschein, documento""",
        check=is_long_reference,
        examples=("Cancel policy ⟦HX-2291-0447⟧ now", "customer #⟦482139⟧"),
        near_misses=("Apache License 2.0", "contract 2019-2024", "The contract is 250000 dollars"),
    ),
    Rule(
        "id_of_any_kind",
        "ID_NUMBER",
        rf"(?={GAP}[A-Za-z./_ -]{{0,12}}\d)"
        r"(?<=\p{L}(?:[ _-]?(?i:number|nummer)|[ -]N[or]| no(?=\.)|nr)|\b[A-Z]{3,6} ID)"
        rf"(?<!(?<!\p{{L}}){_NO_THING}[ _-]?(?i:number|nummer|n[or]|id)){GAP}{REFERENCE}",
        score=0.42,
        after="*number, *nummer, no, *nr, id",
        check=_is_issued,
        examples=(
            "my meter number is ⟦K88D10442⟧",
            "Kindergeldnummer ⟦115FK482139⟧",
            "Hosp No ⟦RX482139⟧",
        ),
        near_misses=(
            "VO Nr. 1408/71",
            "LIB_VERSION_NUMBER 10200300",
            "order number 4821397",
            "Rechnungsnummer 4821397",
            "the prime number 104729",
        ),
    ),
    Rule(
        "id_of_any_kind_romance",
        "ID_NUMBER",
        rf" (?:(?:de|du|di|del|della) |d['’]|(?=[A-Z]{{3}}))(?!{_NO_THING}\b)\p{{L}}{{3,20}}+"
        + GAP
        + REFERENCE,
        score=0.42,
        after="numéro, n°, codice",
        check=_is_issued,
        examples=("numéro de compteur : ⟦4821397⟧", "codice POD ⟦IT001E48213977⟧"),
        near_misses=("numéro de commande 4821397", "il numero di abitanti è 250000"),
    ),
    Rule(
        "id_alone",
        "ID_NUMBER",
        r"(?<=(?:^|[^\w\s-] {0,3}|\b(?i:his|her|your|their|with|and|the|mit|die|meine|mon|con) )ID)"
        + GAP
        + REFERENCE,
        score=0.5,
        after="id",
        check=lambda value: is_long_reference(value) and len(value) < 24,
        examples=("Ines Varga (ID: ⟦48213977⟧)",),
        near_misses=("request ID: 48213977", '{"id": 48213977}'),
    ),
    Rule(
        "id_after_initials",
        "ID_NUMBER",
        rf"(?<=\b(?:[A-Z]{{2,4}}|[A-Z]-?Nr|C\.F)){GAP}{REFERENCE}",
        score=0.6,
        after="ein, tin, vin, sin, dl, hrb, hra, pid, uid, ide, siren, siret, c.f, pan, nie, rum, "
        + "pod, pdr, ine, "
        + combined("a, e, h, j", "nr"),
        check=lambda value: (
            len(value) < 24 and (is_long_reference(value) or re.fullmatch(r"[A-Z\d]{9,}", value))
        ),
        examples=("EIN ⟦12-3456789⟧", "UID: ⟦CHE-116.281.710⟧"),
        near_misses=("ein 12000 Seiten starkes Werk", "uid=100000"),
    ),
    Rule(
        "hospital_ward",
        "ID_NUMBER",
        r"(?<=\b(?:Station|[Ww]ard|[Rr]eparto)|\p{Ll}station)"
        r"(?<!(?i:play|work|docking|lade)station):? "
        rf"(?P<value>[A-Z]{{1,4}}-?\d{{1,3}}[A-Za-z]?|\d{{1,3}}[A-Za-z]|(?!19|20)\d{{3,4}}){END}",
        score=0.45,
        after="*station, ward, reparto",
        examples=("admitted to Ward ⟦7B⟧", "liegt auf Station ⟦C14⟧"),
        near_misses=("Station 2 des Rundgangs", "Workstation Z840"),
    ),
    Rule(
        "booking_code",
        "ID_NUMBER",
        r"""[\s:#*"]{1,8}+(?:(?:is|ist|lautet|est|è):? )?(?P<value>[A-Z\d]{6})\b(?![-./]\w)""",
        score=0.6,
        after="""booking reference, booking ref, booking code, confirmation code, record locator,
            reservation code, pnr, buchungscode, code de réservation, codice di prenotazione,
            codice prenotazione""",
        check=lambda value: not is_common(value),
        examples=("Booking reference: ⟦XK7PQZ⟧",),
        near_misses=("PNR STATUS",),
    ),
    Rule(
        "number_plate",
        "ID_NUMBER",
        rf"{GAP}(?P<value>(?:[A-ZÄÖÜ\d]{{1,6}}[ -]){{1,3}}[A-Z\d]{{1,6}}|[A-Z\d]{{5,8}})\b",
        score=0.7,
        after="""plate, vehicle registration, car registration, *kennzeichen, nummernschild,
            kontrollschild, immatriculation, immatriculé, immatriculée, plaque, targa, targato,
            targata, registration, rego, reg is, car reg""",
        check=lambda value: value.isupper() and any(map(str.isdecimal, value)),
        examples=("number plate ⟦BD51 SMR⟧", "Kennzeichen: ⟦M-AB 12⟧"),
        near_misses=("plate 12 14",),
    ),
    Rule(
        "number_plate_by_shape",
        "ID_NUMBER",
        r"(?<![\w/-])(?:[A-ZÄÖÜ]{1,3}-[A-Z]{1,2} [1-9]\d{1,3}[EH]?|[A-Z]{2}-\d{3}-[A-Z]{2}"
        r"|[A-Z]{2}\d{3}[A-Z]{2}|[A-Z]{2}[0-267]\d [A-Z]{3})(?![\w/-]|[.,]\d)",
        score=0.45,
        shapes=("A-A 00", "A-AA 00", "AA-000-AA", " AA000AA", "AA00 AAA"),
        reach=(3, 4),
        check=lambda value: not re.search(_NO_PLATE, value),
        examples=("mein Wagen ⟦KS-QT 4821⟧.", "la Clio ⟦FT-482-KD⟧", "a van, ⟦BD19 SMR⟧"),
        near_misses=("ICD-O 8140", "Kunden-ID 12", "FY24 EPS", "USB-C 65", "TCP-IP 80"),
    ),
    Rule(
        "hardware_address",
        "ID_NUMBER",
        r"(?<![\w:-])[\da-fA-F]{2}([:-])(?:[\da-fA-F]{2}\1){4}[\da-fA-F]{2}(?!\w|[:-]\w)",
        score=0.7,
        shapes=tuple(
            f"{mark}{pair}{mark}" for mark in ":-" for pair in ("0a", "a0", "aa", "0A", "A0", "AA")
        ),
        reach=(16, 16),
        check=lambda value: len(set(value)) > 3 and re.search("[a-fA-F]", value),
        examples=("ether ⟦3c:22:fb:9a:10:4e⟧", "⟦A4-83-E7-22-0C-91⟧"),
        near_misses=("ff:ff:ff:ff:ff:ff", "24-03-02-10-30-45"),
    ),
)
