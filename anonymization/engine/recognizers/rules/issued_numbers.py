"""Passport, licence, patient, customer and like numbers, which only their label gives away."""

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    END,
    GAP,
    REFERENCE,
    combined,
    is_long_reference,
    is_reference,
)

_HELD = """passport, licence, license, permit, visa, identity, identification, id card, national id,
    tax, taxpayer, insurance, policy, member, membership, subscriber, beneficiary, health plan,
    claim, patient, medical record, hospital, chart, admission, customer, contract, agreement, loan,
    mortgage, employee, employer, staff, personnel, payroll, badge, student, pupil, citizen,
    resident, voter, pension, social security, social insurance, security, personal, frequent flyer,
    loyalty, prisoner, registration, driver, certificate, vat, dl, applicant"""
_GERMAN = """*pass, *ausweis, *führerschein, *versicherungs, *versicherten, vers,
    *versicherungsschein, policen, police, *kunden, kd, *patienten, pat, fall, aufnahme, befund,
    eingangs, einsende, protokoll, labor, histologie, untersuchungs, *vertrags, *mitglieds,
    mitglieder, personal, mitarbeiter, matrikel, *steuer, st, ust, sv, kv, rv, renten, *kassen,
    schaden, schadens, *identifikations, darlehens, zähler, karten, dokument, dokumenten,
    fahrgestell, mieter, klienten, mandanten, beitrags"""
_FRENCH = """passeport, permis, permis de conduire, carte d'identité, client, contrat, police,
    patient, assuré, adhérent, allocataire, sinistre, matricule, étudiant, abonné, séjour, membre,
    sociétaire, fiscal, identification, immatriculation"""
_ITALIAN = """passaporto, patente, cliente, contratto, polizza, paziente, tessera, matricola,
    sinistro, documento, cartella, assicurato, utenza, socio"""
_NUMBERED = (
    combined(_HELD + ", client, id, group, document, tenant", "number, no, nr, num")
    + combined(_HELD, "id")
    + combined("customer, client, policy, claim, patient, contract, tax", "ref, reference")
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
    sécurité sociale"""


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
            contratto, polizza, paziente, fall""",
        check=is_long_reference,
        examples=("Cancel policy ⟦HX-2291-0447⟧ now", "customer #⟦482139⟧"),
        near_misses=("Apache License 2.0", "contract 2019-2024", "The contract is 250000 dollars"),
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
        after="ein, tin, vin, sin, dl, hrb, hra, pid, uid, ide, siren, siret, c.f, "
        + combined("a, e, h, j", "nr"),
        check=lambda value: is_long_reference(value) and len(value) < 24,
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
        "number_plate",
        "ID_NUMBER",
        rf"{GAP}(?P<value>(?:[A-ZÄÖÜ\d]{{1,6}}[ -]){{1,3}}[A-Z\d]{{1,6}})\b",
        score=0.7,
        after="""plate, vehicle registration, car registration, *kennzeichen, nummernschild,
            kontrollschild, immatriculation, immatriculé, immatriculée, plaque, targa, targato,
            targata""",
        check=lambda value: value.isupper() and any(map(str.isdecimal, value)),
        examples=("number plate ⟦BD51 SMR⟧", "Kennzeichen: ⟦M-AB 12⟧"),
        near_misses=("plate 12 14",),
    ),
)
