//! Gives each link its line and its labels: the straight ones first, and then those that must go round them.

use halfarrow_model::Stroke;
use halfarrow_syntax::Diagnostic;

use super::Route;
use super::net::label_size;
use super::router::Router;
use super::space::Space;
use crate::draw::{BARB, STROKE, tips};
use crate::face::Face;
use crate::geometry::{Point, Rect, point};
use crate::scene::{Bond, Link, Scene};

pub(super) fn routes(
    scene: &Scene,
    boxes: &[Rect],
    straight: &[Option<[Point; 2]>],
    remarks: &mut Vec<Diagnostic>,
) -> Vec<Route> {
    // A causal stroke must not merge with a frame.
    let gaps: Vec<_> = scene.nodes.iter().map(|node| if Face::new(node).is_framed() { 4.0 } else { 0.0 }).collect();
    let ends = |link: &Link| link.ends.map(|end| boxes[end].grown(if link.bond.is_some() { gaps[end] } else { 0.0 }));
    let mut routes = vec![Route::default(); scene.links.len()];
    for ((route, link), line) in routes.iter_mut().zip(&scene.links).zip(straight) {
        route.points = line.map(|line| clipped(line, ends(link))).unwrap_or_default();
    }
    stop_short(scene, straight, &mut routes);

    let mut sheet = Sheet { space: Space::default(), router: straight.contains(&None).then(|| Router::new(boxes)) };
    boxes.iter().for_each(|&rect| sheet.space.add_block(rect));
    routes.iter().filter(|route| !route.points.is_empty()).for_each(|route| sheet.add_line(route));
    for (route, link) in routes.iter_mut().zip(&scene.links).filter(|(route, _)| !route.points.is_empty()) {
        route.labels = [0, 1].map(|end| sheet.add_label(link, end, &route.points));
    }
    let mut bent: Vec<_> = (0..routes.len()).filter(|&link| straight[link].is_none()).collect();
    let span = |link: &Link| (boxes[link.ends[0]].centre() - boxes[link.ends[1]].centre()).length() as u64;
    bent.sort_by_key(|&link| (scene.links[link].bond.is_none(), span(&scene.links[link])));
    let mut forced = 0;
    for number in bent {
        let (link, route) = (&scene.links[number], &mut routes[number]);
        route.points = sheet.router.as_mut().and_then(|router| router.route(ends(link))).unwrap_or_else(|| {
            forced += 1;
            let [tail, head] = ends(link);
            if link.ends[0] == link.ends[1] {
                round_the_corner(tail)
            } else {
                clipped([tail.centre(), head.centre()], [tail, head])
            }
        });
        sheet.add_line(route);
        route.labels = [0, 1].map(|end| sheet.add_label(link, end, &route.points));
    }
    if forced > 0 {
        let warning =
            Diagnostic::warning(format!("the graph is so tangled that {forced} of its lines may run through nodes"));
        remarks.push(warning.help("draw one component with `--open PATH`, or write DOT with `-o FILE.dot`"));
    }
    routes
}

fn clipped([from, to]: [Point; 2], [tail, head]: [Rect; 2]) -> Vec<Point> {
    let along = (to - from).unit();
    // A slanting stroke would poke into the box.
    let aside = 0.7 * STROKE * along.x.abs().min(along.y.abs());
    vec![tail.grown(aside).exit(from, along), head.grown(aside).exit(to, -along)]
}

fn round_the_corner(rect: Rect) -> Vec<Point> {
    let (centre, outer) = (rect.centre(), rect.grown(20.0));
    let corners = [
        (rect.max.x, centre.y),
        (outer.max.x, centre.y),
        (outer.max.x, outer.min.y),
        (centre.x, outer.min.y),
        (centre.x, rect.min.y),
    ];
    corners.map(|(x, y)| point(x, y)).to_vec()
}

/// Where straight lines meet at small angles, each ends where its stroke and its arrow clear its neighbours'.
fn stop_short(scene: &Scene, straight: &[Option<[Point; 2]>], routes: &mut [Route]) {
    let mut meeting = vec![Vec::new(); scene.nodes.len()];
    for (number, (link, line)) in scene.links.iter().zip(straight).enumerate() {
        let Some(line) = line else { continue };
        (0..2)
            .for_each(|end| meeting[link.ends[end]].push((number, end, line[end], (line[1 - end] - line[end]).unit())));
    }
    for lines in &meeting {
        let is_marked = |link: usize, end| end == 1 || scene.links[link].bond.is_some_and(has_mark_at_tail);
        for &(number, end, centre, along) in lines.iter().filter(|line| is_marked(line.0, line.1)) {
            let others = lines.iter().filter(|other| other.0 != number);
            let angle = others.map(|other| (other.3 - along).length()).fold(f64::MAX, f64::min);
            let route = &mut routes[number];
            let (tip, far) = (route.points[end], (route.points[1 - end] - centre).length());
            let wanted = ((2.0 * STROKE + 3.0) / angle).min(0.6 * far).min(far - 3.0 * BARB.x);
            let by = wanted - (tip - centre).length();
            if by > 0.0 {
                route.points[end] = tip + along * by;
                route.leads.extend((by > 16.0).then_some([tip, route.points[end]]));
            }
        }
    }
}

fn has_mark_at_tail(bond: Bond) -> bool {
    bond.depends_on_mode || bond.stroke == Some(Stroke::Tail)
}

struct Sheet {
    space: Space,
    /// Only if some link is not straight.
    router: Option<Router>,
}

impl Sheet {
    fn add_line(&mut self, route: &Route) {
        for line in route.points.windows(2).map(|pair| [pair[0], pair[1]]).chain(route.leads.iter().copied()) {
            self.space.add_line(line);
            self.router.iter_mut().for_each(|router| router.add_line(line));
        }
        for (end, (tip, along)) in tips(&route.points).into_iter().enumerate() {
            let side = along.turned() * STROKE;
            self.space.add_line([tip - side, tip + side]);
            let back = tip - along * if end == 1 { BARB.x } else { 0.0 };
            self.space.add_line([back - side * 0.9, back + side * 0.9]);
            self.router.iter_mut().for_each(|router| router.add_tip(Rect::spanning(tip, back).grown(STROKE + 1.0)));
        }
    }

    /// Beside the line and as near to its end as there is room.
    fn add_label(&mut self, link: &Link, end: usize, points: &[Point]) -> Option<Rect> {
        const FARTHEST: f64 = 160.0;
        if link.labels[end].is_empty() {
            return None;
        }
        let size = label_size(link, end);
        let mut points = points.to_vec();
        if end == 1 {
            points.reverse();
        }
        let (mut tries, mut passed) = (Vec::new(), 0.0);
        for pair in points.windows(2) {
            let (along, length) = ((pair[1] - pair[0]).unit(), (pair[1] - pair[0]).length());
            // Above the line or to its left, since a half arrow's barb is on the other side.
            let side = along.turned() * -along.turned().dot(point(0.01, 1.0)).signum();
            for from in
                (0..).map(|step| 4.0 * f64::from(step)).take_while(|&from| from <= length && passed + from < FARTHEST)
            {
                let beside = pair[0] + along * (from + size.reach(along)).min(length);
                for (gap, dislike) in
                    [(2.0, 0.0), (-2.0, 14.0), (STROKE + 2.0, 18.0), (-STROKE - 2.0, 26.0), (16.0, 90.0), (-16.0, 90.0)]
                {
                    tries.push((passed + from + dislike, beside + side * (gap + size.reach(side).copysign(gap))));
                }
            }
            passed += length;
        }
        tries.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_free = |rect: &Rect| self.space.is_free(Rect::around(rect.centre(), size + point(4.0, 0.0)), 1.0);
        let rect = tries.into_iter().map(|(_, centre)| Rect::around(centre, size)).find(is_free)?;
        self.space.add_block(rect);
        self.router.iter_mut().for_each(|router| router.add_block(rect));
        Some(rect)
    }
}
