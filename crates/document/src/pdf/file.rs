//! Writes pages as a PDF file, with their links and bookmarks.

use std::io;

use pdf_writer::types::{AnnotationType, PageMode};
use pdf_writer::writers::Destination;
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, TextStr};

use super::canvas::{Canvas, Resources, opacity_name};
use super::fonts::resource_name;
use super::pages::Page;
use crate::outline::Heading;
use crate::printable;

pub fn compressed(data: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(data, 6)
}

/// Where a heading is.
#[derive(Clone, Copy)]
struct Place {
    page: Ref,
    top: f32,
}

impl Place {
    fn write(self, destination: Destination) {
        destination.page(self.page).xyz(0.0, self.top + 12.0, None);
    }
}

pub fn write(title: &str, size: [f32; 2], pages: &[Page], outline: &[Heading]) -> io::Result<Vec<u8>> {
    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, tree, info, shared, bookmarks] = [(); 5].map(|()| next.bump());
    let ids: Vec<Ref> = pages.iter().map(|_| next.bump()).collect();
    // Headings are on the pages in the outline's order.
    let places =
        pages.iter().zip(&ids).flat_map(|(it, &page)| it.headings.iter().map(move |&(_, top)| Place { page, top }));
    let places: Vec<Place> = places.collect();

    let mut resources = Resources::default();
    for (page, &id) in pages.iter().zip(&ids) {
        let mut canvas = Canvas { content: Content::new(), resources: &mut resources };
        canvas.marks(&page.content.marks, [0.0; 2], 1.0)?;
        let stream = next.bump();
        pdf.stream(stream, &compressed(&canvas.content.finish())).filter(Filter::FlateDecode);
        let links: Vec<Ref> = page.entries.iter().map(|_| next.bump()).collect();
        for (entry, &id) in page.entries.iter().zip(&links) {
            let [left, bottom, right, top] = entry.area;
            let mut link = pdf.annotation(id);
            link.subtype(AnnotationType::Link).rect(Rect::new(left, bottom, right, top)).border(0.0, 0.0, 0.0, None);
            places[entry.heading].write(link.insert(Name(b"Dest")).start());
        }
        let mut writer = pdf.page(id);
        writer.parent(tree).media_box(Rect::new(0.0, 0.0, size[0], size[1])).contents(stream);
        writer.pair(Name(b"Resources"), shared);
        if !links.is_empty() {
            writer.annotations(links);
        }
    }
    write_resources(&mut pdf, &mut next, shared, &resources)?;
    pdf.pages(tree).kids(ids.iter().copied()).count(ids.len() as i32);
    if outline.is_empty() {
        pdf.catalog(catalog).pages(tree);
    } else {
        pdf.catalog(catalog).pages(tree).outlines(bookmarks).page_mode(PageMode::UseOutlines);
        write_bookmarks(&mut pdf, &mut next, bookmarks, outline, &places);
    }
    let mut info = pdf.document_info(info);
    info.producer(TextStr("halfarrow"));
    if !title.is_empty() {
        info.title(TextStr(&printable(title)));
    }
    drop(info);
    Ok(pdf.finish())
}

fn write_resources(pdf: &mut Pdf, next: &mut Ref, id: Ref, resources: &Resources) -> io::Result<()> {
    let fonts = resources.fonts.write(pdf, next)?;
    let mut writer: pdf_writer::writers::Resources = pdf.indirect(id).start();
    let mut named = writer.fonts();
    for (face, font) in fonts {
        named.pair(Name(resource_name(face).as_bytes()), font);
    }
    drop(named);
    let mut states = writer.ext_g_states();
    for &pair in &resources.opacities {
        let [fill, stroke] = pair.map(|hundredths| f32::from(hundredths) / 100.0);
        states.insert(Name(opacity_name(pair).as_bytes())).dict().pair(Name(b"ca"), fill).pair(Name(b"CA"), stroke);
    }
    Ok(())
}

/// Sections start closed.
fn write_bookmarks(pdf: &mut Pdf, next: &mut Ref, root: Ref, outline: &[Heading], places: &[Place]) {
    // The root is node 0, and heading `k` is node `k + 1`.
    let ids: Vec<Ref> = [root].into_iter().chain(outline.iter().map(|_| next.bump())).collect();
    let mut children = vec![Vec::new(); ids.len()];
    let mut ancestors = vec![0];
    for (k, heading) in outline.iter().enumerate() {
        ancestors.truncate(heading.depth + 1);
        children[ancestors[heading.depth]].push(k + 1);
        ancestors.push(k + 1);
    }
    let ends = |node: usize| Some((ids[*children[node].first()?], ids[*children[node].last()?]));
    if let Some((first, last)) = ends(0) {
        pdf.outline(root).first(first).last(last).count(children[0].len() as i32);
    }
    for (parent, siblings) in children.iter().enumerate() {
        for (k, &node) in siblings.iter().enumerate() {
            let mut item = pdf.outline_item(ids[node]);
            item.title(TextStr(&printable(&outline[node - 1].label()))).parent(ids[parent]);
            if k > 0 {
                item.prev(ids[siblings[k - 1]]);
            }
            if let Some(&sibling) = siblings.get(k + 1) {
                item.next(ids[sibling]);
            }
            if let Some((first, last)) = ends(node) {
                item.first(first).last(last).count(-(children[node].len() as i32));
            }
            places[node - 1].write(item.dest());
        }
    }
}
