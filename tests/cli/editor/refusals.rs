//! Who is let in, and how far.

use std::fs;

use serde_json::json;

use super::{Server, doc};
use crate::{Folder, RC};

const ROUTES: [&str; 13] = [
    "session", "open", "import", "poll", "save", "draft", "inspect", "complete", "edit", "copy", "verify", "show",
    "run",
];

#[test]
fn every_route_needs_the_token_and_its_own_host_and_origin() {
    let folder = Folder::with_model(RC);
    let server = Server::start(&folder, "m.bond");
    let (host, own) = (&server.host, server.own_headers());
    let port = host.strip_prefix("127.0.0.1:").expect("it listens on loopback");
    let body = json!({ "path": "new.bond", "text": RC, "doc": doc(RC) }).to_string();
    let pages = ["", "/", "/editor.js", "/nothing"].map(|path| ("GET", path.to_owned()));
    for (method, path) in ROUTES.map(|route| ("POST", format!("/api/{route}"))).into_iter().chain(pages) {
        let send =
            |token: &str, headers: &str| server.send(&format!("{method} /{token}{path}"), headers, body.as_bytes());
        let longer = format!("{}0", server.token);
        for token in ["", &"0".repeat(32), &server.token[..31], &longer] {
            send(token, &own).is_refused(403, "token");
        }
        for foreign in ["other.test", "localhost.other.test", "127.0.0.1.other.test"] {
            send(&server.token, &format!("Host: {foreign}:{port}\r\n")).is_refused(403, "Host");
        }
        send(&server.token, "").is_refused(403, "Host");
        for origin in ["null", "http://other.test", "http://127.0.0.1", &format!("https://{host}")] {
            send(&server.token, &format!("Host: {host}\r\nOrigin: {origin}\r\n")).is_refused(403, "Origin");
        }
    }
    assert_eq!(folder.names(), ["m.bond"]);
    assert_ne!(Server::start(&folder, "m.bond").token, server.token);
}

#[test]
fn the_page_comes_with_a_policy_that_allows_no_other_site() {
    let folder = Folder::with_model(RC);
    let server = Server::start(&folder, "m.bond");
    let get = |path: &str| server.send(&format!("GET /{}{path}", server.token), &server.own_headers(), b"");
    let page = get("/");
    assert!(page.status == 200 && page.text().contains("<title>"));
    assert!(page.head.contains("default-src 'none'") && page.head.contains("frame-ancestors 'none'"));
    get("/m.bond").is_refused(404, "no such page");
    get("/api/session").is_refused(405, "POST");
}

#[test]
fn malformed_and_oversized_requests_are_refused_and_the_server_goes_on() {
    let folder = Folder::with_model(RC);
    let server = Server::start(&folder, "m.bond");
    let send = |route: &str, body: &[u8]| {
        server.send(&format!("POST /{}/api/{route}", server.token), &server.own_headers(), body)
    };
    for route in &ROUTES[1..] {
        for body in ["", "{", "[]", "{}", &"[".repeat(100_000)] {
            send(route, body.as_bytes()).is_refused(400, "malformed");
        }
    }
    send("inspect", &vec![b' '; (8 << 20) + 1]).is_refused(413, "8 MiB");
    assert_eq!(server.post("session", &json!({})).json()["file"], "m.bond");
}

/// Serves `inner`, beside which lie `m.bond` and `data.csv`.
fn nested() -> (Folder, Server) {
    let folder = Folder::with_model("model Secret {\n  port in p\n  p -> R:r(1)\n}\n");
    folder.write("data.csv", "t,u\n0,1\n1,2\n");
    folder.write("rc.bond", RC);
    folder.call("convert rc.bond -o m.ma").succeeds();
    fs::create_dir(folder.path("inner")).unwrap();
    let server = Server::start(&folder, "inner");
    (folder, server)
}

fn assert_out_of_reach(folder: &Folder, server: &Server, model: &str, table: &str) {
    let before = (folder.names(), folder.read("m.bond"));
    for route in ["open", "poll", "save", "draft"] {
        server.post(route, &json!({ "path": model, "text": "lost" })).is_refused(403, "outside");
    }
    server.post("import", &json!({ "path": model.replace("m.bond", "m.ma") })).is_refused(422, "");
    let importing = format!("import {model:?}\nSe:s(1) -> Secret:x\n");
    let reading = format!("Se:s(table({table:?}, time)) -> R:r(1)\n");
    for text in [importing, reading] {
        server.post("run", &json!({ "doc": doc(&text) })).is_refused(422, "outside");
        server.post("show", &json!({ "doc": doc(&text), "view": "ode", "format": "txt" })).is_refused(422, "outside");
        assert!(server.post("inspect", &json!({ "doc": doc(&text) })).text().contains("outside"));
    }
    assert_eq!((folder.names(), folder.read("m.bond")), before);
}

#[test]
fn paths_imports_and_tables_stay_in_the_folder() {
    let (folder, server) = nested();
    assert_out_of_reach(&folder, &server, "../m.bond", "../data.csv");
    assert_out_of_reach(&folder, &server, "missing/../../new.bond", "missing/../../data.csv");
    let [model, table] = ["m.bond", "data.csv"].map(|name| folder.path(name).to_string_lossy().into_owned());
    assert_out_of_reach(&folder, &server, &model, &table);
    let moved = json!({ "path": "../other.bond", "text": "import \"m.bond\"\nSe:s(1) -> Secret:x\n" });
    server.post("run", &json!({ "doc": moved })).is_refused(422, "outside");
    server.post("save", &json!({ "path": "script.sh", "text": "" })).is_refused(403, ".bond");
}

#[cfg(unix)]
#[test]
fn links_that_leave_the_folder_are_not_followed() {
    let (folder, server) = nested();
    let link = |to: &str, name: &str| std::os::unix::fs::symlink(to, folder.path("inner").join(name)).unwrap();
    link("../m.bond", "link.bond");
    link("../data.csv", "link.csv");
    link("../new.bond", "dangling.bond");
    link("..", "up");
    link("../m.bond", ".own.bond.draft");
    assert_out_of_reach(&folder, &server, "link.bond", "link.csv");
    assert_out_of_reach(&folder, &server, "dangling.bond", "up/data.csv");
    assert_out_of_reach(&folder, &server, "up/m.bond", "up/inner/../data.csv");
    server.post("draft", &json!({ "path": "own.bond", "text": "lost" })).is_refused(403, "link");
    assert_eq!(server.post("session", &json!({})).json()["files"], json!([]));
}

#[test]
fn the_command_says_what_it_cannot_serve() {
    let folder = Folder::with_model(RC);
    folder.call("edit notes.txt --no-open").ends(2, "neither a folder nor");
    folder.call("edit missing/m.bond --no-open").ends(2, "cannot open the folder `missing`");
    let server = Server::start(&folder, "m.bond");
    let port = server.host.rsplit(':').next().unwrap();
    folder.call(&format!("edit --no-open --port {port}")).ends(2, "--port");
}
