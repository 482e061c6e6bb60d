//! Gives each sort of type its reading, its view for the verifier, `Serialize` and `Deserialize`.

macro_rules! codec {
    ($type:ty, |$node:ident, $trial:ident| $read:block, |$this:ident, $out:ident| $write:block) => {
        impl super::read::Read for $type {
            fn read(
                $node: super::parse::Node,
                $trial: &mut super::choose::Trial,
            ) -> Result<Self, super::Error> $read
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                super::read::deserialize(source)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, $out: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                $write
            }
        }
    };
}

macro_rules! viewed {
    ($type:ty, |$this:ident| $view:expr) => {
        impl super::view::Inspect for $type {
            #[inline]
            fn view(&self) -> super::view::View<'_> {
                let $this = self;
                $view
            }
        }
    };
}

macro_rules! container {
    ($type:ty, $method:item) => {
        viewed!($type, |this| super::view::View::Typed(this));

        impl super::view::Container for $type {
            fn json(&self) -> String {
                super::view::json(self)
            }

            $method
        }
    };
}

macro_rules! maybe {
    () => {
        None
    };
    ($value:literal) => {
        Some($value)
    };
}

macro_rules! record {
    (
        $type:ty,
        $others:expr,
        [$($tag:literal = $constant:literal),*],
        {$($field:ident: $how:ident $name:literal $(= $only:literal)?,)*}
    ) => {
        impl $type {
            const NAMES: &'static [&'static str] = &[$($tag,)* $($name,)*];
        }

        codec!($type, |node, trial| {
            let mut found = [None; Self::NAMES.len()];
            let mut fields = super::read::Fields::new(Self::NAMES, &mut found);
            fields.fill(node)?;
            $(fields.constant($constant)?;)*
            Ok(Self {
                $($field: fields.$how(maybe!($($only)?), trial)?,)*
                extra: fields.extra($others, trial)?,
            })
        }, |this, out| {
            #[allow(unused_mut)]
            let mut object = super::write::Object::new(out.serialize_map(None)?);
            $(object.required($tag, None, &$constant)?;)*
            $(object.$how($name, maybe!($($only)?), &this.$field)?;)*
            object.end(Self::NAMES, &this.extra)
        });

        container!($type, fn member(&self, name: &str) -> super::view::View<'_> {
            let field = match name {
                $($tag => Some(super::view::View::Text($constant)),)*
                $($name => super::view::field::$how(maybe!($($only)?), &self.$field),)*
                _ => None,
            };
            match field {
                Some(view) => view,
                None => super::view::Container::member(&self.extra, name),
            }
        });
    };
}

macro_rules! tuple {
    ($type:ty, {$($index:tt: $how:ident),*}) => {
        codec!($type, |node, trial| {
            let mut items = super::read::Items::of(node)?;
            let tuple = Self($(items.$how(trial)?),*);
            items.end().map(|()| tuple)
        }, |this, out| {
            let mut array = super::write::Array { items: out.serialize_seq(None)?, gaps: 0 };
            $(array.$how(&this.$index)?;)*
            serde::ser::SerializeSeq::end(array.items)
        });

        container!($type, fn each_item<'a>(&'a self, _visit: &mut dyn FnMut(super::view::View<'a>)) {
            $(super::view::items::$how(&self.$index, _visit);)*
        });
    };
}

macro_rules! newtype {
    ($type:ty) => {
        codec!(
            $type,
            |node, trial| { super::read::Read::read(node, trial).map(Self) },
            |this, out| { serde::Serialize::serialize(&this.0, out) }
        );
        viewed!($type, |this| super::view::Inspect::view(&this.0));
    };
}

macro_rules! is {
    ($variant:ident) => {
        super::choose::Pick::Is(|node, trial| {
            super::read::Read::read(node, trial).map(Self::$variant)
        })
    };
}

macro_rules! union {
    ($type:ty, [$($variant:ident),*], $pick:expr) => {
        impl $type {
            const PICK: &'static super::choose::Pick<Self> = &$pick;
        }

        codec!($type, |node, trial| { Self::PICK.read(node, trial) }, |this, out| {
            match this {
                $(Self::$variant(value) => serde::Serialize::serialize(value, out),)*
            }
        });

        viewed!($type, |this| match this {
            $(Self::$variant(value) => super::view::Inspect::view(value),)*
        });
    };
}

macro_rules! listed {
    ($type:ty, $open:literal, $get:ident, |$node:ident| $value:expr) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.$get(), f)
            }
        }

        codec!(
            $type,
            |$node, trial| {
                let value = Self::from($value);
                trial.doubts += usize::from(!$open && matches!(value, Self::Unlisted(_)));
                Ok(value)
            },
            |this, out| { serde::Serialize::serialize(&this.$get(), out) }
        );
    };
}

macro_rules! strings {
    ($type:ty, open: $open:literal, {$($variant:ident = $value:literal,)*}) => {
        impl $type {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $value,)*
                    Self::Unlisted(value) => value,
                }
            }
        }

        impl From<&str> for $type {
            fn from(value: &str) -> Self {
                match value {
                    $($value => Self::$variant,)*
                    _ => Self::Unlisted(value.into()),
                }
            }
        }

        listed!($type, $open, as_str, |node| &*node.string()?);
        viewed!($type, |this| super::view::View::Text(this.as_str()));
    };
}

macro_rules! integers {
    ($type:ty, open: $open:literal, {$($variant:ident = $value:literal,)*}) => {
        impl $type {
            pub fn as_i64(&self) -> i64 {
                match self {
                    $(Self::$variant => $value,)*
                    Self::Unlisted(value) => *value,
                }
            }
        }

        impl From<i64> for $type {
            fn from(value: i64) -> Self {
                match value {
                    $($value => Self::$variant,)*
                    _ => Self::Unlisted(value),
                }
            }
        }

        listed!($type, $open, as_i64, |node| super::read::narrowed::<i64>(node)?);
        viewed!($type, |this| super::view::View::Integer(this.as_i64()));
    };
}
