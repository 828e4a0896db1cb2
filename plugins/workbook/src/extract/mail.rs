//! A mail as `.eml`: its headers and text, and then each attachment as a document of its own.

use mail_parser::{Addr, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use toolbay_sdk::Result;
use toolbay_sdk::extraction::isolated;
use toolbay_sdk::extractor::{Extracted, Section};

use super::html;
use super::outcome::{damaged, extracted, tidy};

/// Of mails that are attached to mails.
const MAX_DEPTH: usize = 5;

/// Reads a file, given its name, its bytes and its place.
type ReadFile = fn(&str, Vec<u8>, &[usize]) -> Result<Extracted>;

pub(super) fn extract(bytes: &[u8], place: &[usize], read_file: ReadFile) -> Result<Extracted> {
    if place.len() >= MAX_DEPTH {
        return Err(format!("it is attached more than {MAX_DEPTH} mails deep.").into());
    }
    // An editor may have saved it with a byte order mark. Without one, each part names its charset.
    let marked =
        encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0);
    let bytes = marked.as_deref().map_or(bytes, str::as_bytes);
    let mail = MessageParser::default().parse(bytes.trim_ascii_start());
    let mail = mail.ok_or_else(|| damaged("it has no headers"))?;
    if is_encrypted(&mail) {
        return Err("it is encrypted. Save the decrypted mail instead.".into());
    }

    let mut lines = headers(&mail);
    // Readers see the HTML version, and the plain one often only points to it.
    let rich = Some(body(mail.html_bodies())).filter(|text| !text.trim().is_empty());
    lines.push(rich.unwrap_or_else(|| body(mail.text_bodies())));
    lines.retain(|line| !line.is_empty());
    let text = lines.join("\n");
    let mut warnings = Vec::new();
    if text.contains(char::REPLACEMENT_CHARACTER) {
        warnings
            .push("it is not in the charset that it names, so letters such as é are lost.".into());
    }
    if is_cut_off(&mail, bytes) {
        warnings.push("it is cut off at its end. Save it again.".into());
    }

    let mut sections = vec![Section { label: None, text }];
    for (number, part) in mail.attachments().enumerate().filter(|(_, part)| is_document(part)) {
        let name = part.attachment_name().map_or_else(|| (number + 1).to_string(), tidy);
        match read_attachment(part, &name, &[place, &[number]].concat(), read_file) {
            Ok(Extracted { sections: own, warning }) => {
                sections.extend(own.into_iter().map(|Section { label, text }| {
                    let inner = label.map(|label| label + " of ").unwrap_or_default();
                    Section { label: Some(format!("{inner}attachment {name}")), text }
                }));
                warnings.extend(warning.map(|why| format!("attachment {name}: {why}")));
            }
            Err(why) => warnings.push(format!("attachment {name} cannot be read: {why}")),
        }
    }
    extracted(sections, warnings)
}

fn body<'a>(parts: impl Iterator<Item = &'a MessagePart<'a>>) -> String {
    let texts = parts.map(|part| match &part.body {
        PartType::Html(markup) => html::to_text(markup),
        _ => tidy(part.text_contents().unwrap_or_default()),
    });
    Vec::from_iter(texts).join("\n")
}

fn headers(mail: &Message<'_>) -> Vec<String> {
    let spelled = |person: &Addr<'_>| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    };
    let people =
        [("From", mail.from()), ("To", mail.to()), ("Cc", mail.cc())].map(|(name, list)| {
            (name, list.map(|list| Vec::from_iter(list.iter().map(spelled)).join(", ")))
        });
    let others = [
        ("Date", mail.date().map(|date| date.to_rfc3339())),
        ("Subject", mail.subject().map(Into::into)),
    ];
    let all = people.into_iter().chain(others);
    all.filter_map(|(name, value)| Some(format!("{name}: {}", value?))).collect()
}

/// With PGP/MIME or S/MIME.
fn is_encrypted(mail: &Message<'_>) -> bool {
    let kinds = [
        ("multipart", "encrypted"),
        ("application", "pkcs7-mime"),
        ("application", "x-pkcs7-mime"),
    ];
    let purpose = mail.content_type().and_then(|kind| kind.attribute("smime-type"));
    kinds.iter().any(|(kind, subtype)| mail.is_content_type(kind, subtype))
        && purpose != Some("signed-data")
}

/// A mail of several parts ends with its boundary, between dashes.
fn is_cut_off(mail: &Message<'_>, bytes: &[u8]) -> bool {
    let boundary = mail.content_type().and_then(|kind| kind.attribute("boundary"));
    boundary
        .map(|boundary| format!("--{boundary}--"))
        .is_some_and(|end| !bytes.windows(end.len()).rev().any(|window| window == end.as_bytes()))
}

/// Logos and signatures have no text that anyone would miss.
fn is_document(part: &MessagePart<'_>) -> bool {
    part.content_type().is_none_or(|kind| {
        let is_logo = kind.ctype() == "image"
            && (part.content_id().is_some() || part.attachment_name().is_none());
        !is_logo && !kind.subtype().is_some_and(|subtype| subtype.ends_with("-signature"))
    })
}

/// One that crashes its parser costs the mail nothing else.
fn read_attachment(
    part: &MessagePart<'_>,
    name: &str,
    place: &[usize],
    read_file: ReadFile,
) -> Result<Extracted> {
    if part.is_encoding_problem {
        return Err(damaged("its encoding is broken"));
    }
    // A forwarded mail is named after its subject.
    let name = match part.body {
        PartType::Message(_) => ".eml",
        PartType::Html(_) => ".html",
        _ => name,
    };
    let read = || {
        let Extracted { sections, mut warning } =
            read_file(name, part.contents().into(), place).map_err(|why| why.to_string())?;
        // The mail's parser has decoded it already, and replaced what it could not.
        if part.is_text()
            && part.text_contents().is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER))
        {
            warning = Some("it is not UTF-8, so letters such as é are lost.".into());
        }
        let sections = sections.into_iter().map(|Section { label, text }| (label, text));
        Ok::<_, String>((Vec::from_iter(sections), warning))
    };
    let (sections, warning) =
        isolated(&format!("{place:?}"), read).ok_or("it crashed or outran its parser.")??;
    let sections = sections.into_iter().map(|(label, text)| Section { label, text });
    Ok(Extracted { sections: sections.collect(), warning })
}
